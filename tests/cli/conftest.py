"""Input files, and ways to run a command on them."""

import io
import json
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from skcrossmap import Dictionary, Embeddings, MultiStepMapper
from skcrossmap.cli import main
from skcrossmap.io import (
    save_dictionary,
    save_embeddings,
    save_mapper,
)


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, planted):
    folder, pairs = tmp_path_factory.mktemp("inputs"), planted.dictionary.pairs
    source, target = planted.source, planted.target
    for name, rows in {
        "train": pairs[:200],
        "test": [*pairs[200:], ("yak", "Yak")],
        "few": pairs[:5],
        "shuffled": zip(source.words, np.roll(target.words, 1), strict=True),
        "backwards": Dictionary(pairs).inverted(),
        "foreign": [("yak", "Yak")],
    }.items():
        save_dictionary(Dictionary(rows), folder / f"{name}.txt")
    save_embeddings(source, folder / "s.vec")
    save_embeddings(target, folder / "t.vec")
    save_embeddings(Embeddings(target.words, target.vectors[:, :5]), folder / "narrow.vec")
    for name, rows in {
        "X": source.vectors,
        "y": target.vectors,
        "short": target.vectors[1:],
    }.items():
        np.save(folder / f"{name}.npy", rows)
    (folder / "utf16.vec").write_text((folder / "t.vec").read_text(), "utf-16")
    (folder / "utf16.txt").write_text("My words\n" + (folder / "test.txt").read_text(), "utf-16")
    mapper = MultiStepMapper().fit(
        source.vectors[:200], target.vectors[:200], source_space=source, target_space=target
    )
    save_mapper(mapper, folder / "map.npz")
    return folder


@pytest.fixture
def run(inputs, tmp_path, monkeypatch, capsys):
    """Run a command in a folder of its own that holds the inputs."""
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))

    def run(command, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin), "utf-8"))
        try:
            status = main(command.split())
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def healthy(run):
    """The JSON of a command that must succeed without a warning."""

    def healthy(command, **options):
        status, out, err = run(f"{command} --json", **options)
        assert (status, err) == (0, "")
        return json.loads(out)

    return healthy


@pytest.fixture
def files():
    """What the working folder holds at the time of the call."""
    return lambda: {path: path.read_bytes() for path in Path().iterdir()}
