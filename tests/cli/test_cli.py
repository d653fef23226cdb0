"""The command line: results on standard output, and one line for each mistake or doubt."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import skcrossmap
from skcrossmap import Dictionary, Embeddings, MultiStepMapper, Translator
from skcrossmap.cli import main
from skcrossmap.cli._methods import METHODS
from skcrossmap.io import (
    load_dictionary,
    load_embeddings,
    load_mapper,
    save_dictionary,
    save_embeddings,
    save_mapper,
)
from skcrossmap.migration import evaluate_migration

FIT = "fit s.vec t.vec --dictionary train.txt --method multi-step"
EVALUATE = "evaluate map.npz s.vec t.vec --dictionary test.txt"
TRANSLATE = "translate map.npz s.vec t.vec"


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


def files():
    return {path: path.read_bytes() for path in Path().iterdir()}


def test_fit_tests_saves_and_exports(healthy, planted):
    result = healthy(f"{FIT} -o new.npz --test test.txt -k 1 3 --export s.bin t.npy")
    assert result.pop("fit_seconds") >= 0
    assert result == {
        "method": "multi-step",
        "n_pairs": 200,
        "evaluated_on": "test",
        "precision_at": {"1": 1, "3": 1},
        "mrr": 1,
        "coverage": 100 / 101,
        "n_words": 100,
        "uncovered": ["yak"],
        "retrieval": "csls",
        "n_trained_on": 0,
    }
    mapper, source, target = load_mapper("map.npz"), *map(load_embeddings, ["s.bin", "t.npy"])
    assert (source.words, target.words) == (planted.source.words, planted.target.words)
    assert_allclose(source.vectors, mapper.transform(planted.source), atol=1e-6)
    assert_allclose(target.vectors, mapper.transform_target(planted.target), atol=1e-6)
    assert_allclose(load_mapper("new.npz").source_map_, mapper.source_map_)


def test_fit_estimates_on_held_out_words(run, healthy):
    result = healthy(FIT)
    assert (result["evaluated_on"], result["n_words"], result["mrr"]) == ("held-out", 40, 1)
    assert "mrr" not in healthy(f"{FIT} --no-estimate")
    lines = run(FIT).out.splitlines()
    assert lines[0].startswith("Fitted multi-step on 200 pairs") and lines[1].startswith("Estimate")
    assert lines[2].split() == ["P@1", "100.00%"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("orthogonal --param normalize=none", "OrthogonalMapper(normalize=None)"),
        ("CCA --param n_components=7 --param alpha=1e-3", "CCAMapper(alpha=0.001, n_components=7)"),
        ("least_squares --param fit_intercept=false", "LeastSquaresMapper(fit_intercept=False)"),
        (
            "multi-step --param normalize=center,unit",
            "MultiStepMapper(normalize=('center', 'unit'))",
        ),
    ],
)
def test_methods_and_their_parameters(healthy, options, expected):
    healthy(f"{FIT} -o new.npz --method {options}")
    assert repr(load_mapper("new.npz")) == expected


@pytest.mark.parametrize("retrieval", ["nn", "csls", "inverted-softmax"])
def test_evaluate_and_translate_match_the_library(run, planted, retrieval):
    spaces = planted.source, planted.target
    translator = Translator(load_mapper("map.npz"), *spaces, retrieval.replace("-", "_"))
    report = translator.evaluate(load_dictionary("test.txt"), k=2)
    assert run(f"{EVALUATE} --retrieval {retrieval} -k 2") == (0, f"{report}\n", "")
    found = zip(["s7", "S9"], translator.translate(["s7", "S9"], k=2), strict=True)
    lines = "".join(f"{word}\t{w}\t{score:.4f}\n" for word, best in found for w, score in best)
    assert run(f"{TRANSLATE} s7 -k 2 S9 --retrieval {retrieval}") == (0, lines, "")


def test_options_for_reading(healthy):
    command = "evaluate map.npz s.vec t.vec --dictionary utf16.txt --encoding utf-16 --header"
    assert healthy(command) == healthy(EVALUATE)
    assert healthy(f"{EVALUATE} --limit 280")["n_words"] == 80
    assert healthy("transform map.npz utf16.vec o.vec --side target --vector-encoding utf-16")


def test_translate_reads_standard_input(healthy):
    result = healthy(f"{TRANSLATE} -k 1", stdin="\ufeffs7\r\n\n s9 ".encode())
    best = [(row["word"], row["translations"][0]["word"]) for row in result]
    assert best == [("s7", "t7"), ("s9", "t9")]
    assert healthy(TRANSLATE) == []


def test_an_unknown_word_does_not_abort_a_batch(run):
    status, out, err = run(f"{TRANSLATE} -k 1", stdin=b"s2500\nk\xf6ter\ns7\n")
    assert status == 0 and out.startswith("s7\tt7\t") and out.count("\n") == err.count("\n") == 1
    assert "'s2500' is not in the vocabulary (close: 's250'" in err
    assert run(f"{TRANSLATE} yak")[:2] == (1, "")


def test_words_are_utf8_in_any_locale(run, planted, monkeypatch):
    words = ["größe", "zee\udcc3n"]  # The second is cut inside a character.
    save_embeddings(Embeddings(words, planted.target.vectors[:2]), "two.vec")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert run("translate map.npz s.vec two.vec s0").status == 0
    assert sys.stdout.buffer.getvalue().split()[1::3] == ["größe".encode(), b"zee\xc3n"]


@pytest.mark.parametrize(
    ("arguments", "method", "side"),
    [
        ("s.vec o.vec.gz", "transform", "source"),
        ("t.vec o.bin --side target", "transform_target", "target"),
        ("s.vec o.npy --predict", "predict", "source"),
    ],
)
def test_transform(healthy, planted, arguments, method, side):
    output, space = arguments.split()[1], getattr(planted, side).head(250)
    result = healthy(f"transform map.npz {arguments} --limit 250")
    assert result == {"n_vectors": 250, "output": output}
    written = load_embeddings(output)
    assert written.words == space.words
    assert_allclose(written.vectors, getattr(load_mapper("map.npz"), method)(space), atol=1e-5)


def test_rows_without_words(healthy, planted):
    X, y = planted.source.vectors, planted.target.vectors
    result = healthy("fit X.npy y.npy -o new.npz --limit 200 --export a.npy b.npy")
    assert (result["method"], result["n_pairs"], result["n_queries"]) == ("least-squares", 200, 40)
    assert result["overlap_at"]["10"] > 0.9
    mapper = load_mapper("new.npz")
    assert_allclose(np.load("a.npy"), mapper.predict(X[:200]), atol=1e-5)
    assert_allclose(np.load("b.npy"), y[:200])

    np.save("a.npy", X[200:])
    np.save("b.npy", y[200:])
    overlap = evaluate_migration(mapper, X[200:], y[200:], k=5).overlap_at[5]
    assert healthy("evaluate new.npz a.npy b.npy -k 5")["overlap_at"] == {"5": overlap}
    healthy("transform new.npz X.npy c.npy --predict")
    assert_allclose(np.load("c.npy"), mapper.predict(X), atol=1e-5)
    assert not list(Path().glob("*.words"))


def test_a_map_fitted_on_a_data_frame(healthy, planted):
    frame = pd.DataFrame(planted.source.vectors, columns=list("abcdefgh"))
    save_mapper(MultiStepMapper().fit(frame[250:], planted.target.vectors[250:]), "new.npz")
    assert healthy("evaluate new.npz X.npy y.npy --limit 250")["precision_at"]["10"] == 1


DOUBTS = {
    f"{FIT} --dictionary few.txt": "5 distinct pairs are too few",
    f"{FIT} --dictionary shuffled.txt": "no better than chance",
    f"{FIT} --test train.txt": "200 of the 200 test words were also trained on",
    f"{FIT} --test test.txt --limit 220": "Only 20 (20%) of the 101 dictionary pairs",
    f"{EVALUATE} --dictionary train.txt": "200 of the 200 test words were also trained on",
    "evaluate map.npz X.npy y.npy": "200 of the 300 test rows were also trained on",
}


@pytest.mark.parametrize(("command", "cause"), DOUBTS.items())
def test_a_doubt_is_said_once(run, command, cause):
    status, out, err = run(f"{command} --json")
    assert status == 0 and json.loads(out)
    assert err.startswith("skcrossmap: warning: ") and err.count("\n") == 1 and cause in err


USAGE = {
    "": "required: command",
    "align": "invalid choice",
    "fit s.vec": "required: target",
    f"{FIT} -k 0": "'0' is not a whole number",
    f"{FIT} --seed -1": "'-1' is not a whole number",
    f"{FIT} --retrieval best": "invalid choice",
}
MISTAKES = {
    "fit s.vec t.vec": "need --dictionary FILE, or --seed-words",
    "fit s.vec no.vec --dictionary train.txt": "no.vec: No such file",
    "fit . t.vec --dictionary train.txt --method cca": "Is a directory",
    "fit X.npy short.npy": "X.npy has 300 rows and short.npy has 299",
    "fit X.npy y.npy --test test.txt": "need --dictionary",
    "fit X.npy y.npy -o new.npz --export a.vec b.vec": "these vectors have no words",
    "fit X.npy y.npy --dictionary train.txt --method cca": "X.words is missing",
    f"{FIT} --method best": "no method 'best'. Choose from cca, least-squares",
    f"{FIT} --param depth=3": "NAME among alpha, n_components",
    f"{FIT} --param alpha=much": "got 'much'",
    f"{FIT} --induced new.txt": "needs --self-learning",
    f"{FIT} --seed-words identical": "not both",
    f"{FIT} --dictionary foreign.txt": "None of the 1 dictionary pairs",
    f"{FIT} --dictionary backwards.txt": "300 would: swap the dictionary's columns",
    f"{FIT} --dictionary s.vec": "s.vec, line 2",
    f"{FIT} --test foreign.txt -o new.npz": "None of the 1 dictionary pairs",
    f"{FIT} --test utf16.txt": "with --encoding",
    f"{FIT} --encoding klingon": "Unknown encoding 'klingon'",
    f"{FIT} -o train.txt": "overwrite the input train.txt",
    f"{FIT} -o new.npz --export new.vec ./t.vec": "overwrite the input t.vec",
    f"{FIT} --export new.vec new.vec": "overwrite the other output",
    f"{FIT} -o new.npz --export new.vec new.npy.gz": "cannot be compressed",
    f"{FIT} -o no/new.npz": "there is no folder",
    "evaluate map.npz s.vec t.vec": "need --dictionary FILE.",
    "evaluate map.npz t.vec s.vec --dictionary backwards.txt": "wrong order",
    "evaluate map.npz y.npy X.npy": "wrong order",
    "evaluate s.vec t.vec map.npz": "s.vec: this is not a saved map",
    "translate map.npz t.vec s.vec t7": "wrong order",
    "translate map.npz s.vec narrow.vec s7": "map's target side was fitted on 8",
    "translate map.npz s.vec utf16.vec s7": "with --vector-encoding",
    "transform no.npz s.vec new.vec": "no.npz: No such file",
    "transform map.npz s.vec s.vec": "overwrite the input s.vec",
    "transform map.npz s.vec map.npz": "overwrite the input map.npz",
    "transform map.npz t.vec s.vec": "pass --side target",
    "transform map.npz narrow.vec new.vec": "map's source side was fitted on 8",
    "transform map.npz X.npy new.vec": "these vectors have no words",
    "transform map.npz t.vec new.vec --side target --predict": "drop --side target",
}


@pytest.mark.parametrize(("command", "cause"), (USAGE | MISTAKES).items())
def test_a_mistake_is_one_line_and_changes_no_file(run, command, cause):
    before = files()
    status, out, err = run(command)
    assert err.startswith("skcrossmap: error: ") and err.count("\n") == 1 and cause in err
    assert (status, out) == (2 if command in USAGE else 1, "") and files() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_old_file(run, monkeypatch, number):
    before = files()
    monkeypatch.setattr(os, "replace", lambda *_: signal.raise_signal(number))
    interrupt = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may ignore it.
    try:
        assert run("transform map.npz s.vec narrow.vec") == (128 + number, "", "")
    finally:
        signal.signal(signal.SIGINT, interrupt)
    assert files() == before


@pytest.mark.parametrize("command", [f"{TRANSLATE} s7", "transform map.npz s.vec /dev/stdout"])
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")
def test_a_closed_pipe_is_quiet(inputs, command):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        arguments = [sys.executable, "-m", "skcrossmap", *command.split()]
        done = subprocess.run(arguments, cwd=inputs, stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


def test_help_imports_nothing_heavy():
    arguments = [sys.executable, "-X", "importtime", "-m", "skcrossmap", "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "translate" in done.stdout and "argparse" in done.stderr and "numpy" not in done.stderr


def test_version_and_help(run):
    assert run("--version") == (0, f"skcrossmap {skcrossmap.__version__}\n", "")
    for command in "demo", "fit", "evaluate", "translate", "transform":
        assert run(f"{command} --help").out.startswith(f"usage: skcrossmap {command}")


def test_max_margin_is_the_default(healthy):
    result = healthy("fit s.vec t.vec --dictionary train.txt --test test.txt -o new.npz --seed 3")
    assert (result["method"], result["mrr"]) == ("max-margin", 1)
    assert repr(load_mapper("new.npz")) == "MaxMarginMapper(random_state=3)"


def test_demo(run, healthy, planted, monkeypatch):
    """On small spaces in place of the sample, which takes many seconds."""
    words = [*planted.source.words[:-5], "dog", "cat", "house", "water", "king"]
    pairs = list(zip(words, planted.target.words, strict=True))
    source, train, test = Embeddings(words, planted.source.vectors), pairs[:200], pairs[200:]
    sample = source, planted.target, Dictionary(train), Dictionary(test)
    monkeypatch.setattr("skcrossmap.cli.demo._run.load_sample", lambda: sample)
    result = healthy("demo")
    scores = {row["method"]: row["precision_at"]["1"] for row in result["results"]}
    assert scores.keys() == {*METHODS, "self-learning"} and min(scores.values()) > 0.95
    assert result["translations"]["dog"][0][0] == "t295"
    text = run("demo").out
    assert "100 held-out words among 300" in text and "dog -> t295, " in text
    assert {line.partition(" ")[0] for line in text.splitlines()} > scores.keys()


@pytest.mark.parametrize(
    ("seeds", "n_pairs"),
    [
        ("--self-learning --dictionary seeds.txt", 20),
        ("--seed-words identical", 20),
        ("--seed-words numerals", 12),
        ("--seed-words none", 0),
    ],
)
def test_self_learning(healthy, planted, seeds, n_pairs):
    shared = [*map(str, range(12)), *"abcdefgh"]
    source, target = ([*shared, *space.words[20:]] for space in (planted.source, planted.target))
    save_embeddings(Embeddings(source, planted.source.vectors), "a.vec")
    save_embeddings(Embeddings(target[::-1], planted.target.vectors[::-1]), "b.vec")
    save_dictionary(Dictionary(zip(shared, shared, strict=True)), "seeds.txt")
    options = "--method multi-step --test test.txt --induced found.txt -o new.npz"
    result = healthy(f"fit a.vec b.vec {seeds} {options}")
    assert (result["method"], result["n_pairs"]) == ("self-learning multi-step", n_pairs)
    assert result["precision_at"]["1"] > 0.95
    found = load_dictionary("found.txt").pairs
    assert len(set(found) & set(zip(source, target, strict=True))) > 0.95 * len(found) > 200
    assert_allclose(
        np.loadtxt("found.txt", usecols=2), load_mapper("new.npz").induced_scores_, 1e-5
    )


def test_a_failed_alignment_writes_nothing(run, planted):
    noise = np.random.default_rng(0).standard_normal((300, 8))
    save_embeddings(Embeddings(planted.target.words, noise), "t.vec")
    before = files()
    status, out, err = run("fit s.vec t.vec --seed-words none -o map.npz --induced found.txt")
    assert (status, out) == (3, "") and files() == before
    assert err.startswith("skcrossmap: error: ") and err.endswith("Nothing was written.\n")


def test_locally_linear(healthy):
    assert healthy(f"{FIT} --method locally-linear --jobs 1 -o new.npz")["precision_at"]["1"] > 0.95
    mapper = load_mapper("new.npz")
    assert (type(mapper).__name__, mapper.n_jobs) == ("LocallyLinearMapper", 1)
    assert healthy(EVALUATE.replace("map.npz", "new.npz"))["precision_at"]["1"] > 0.95


def test_the_base_of_local_maps_can_be_named():
    from skcrossmap.cli._methods import build_mapper

    mapper = build_mapper("locally-linear", ["alpha=2", "estimator=least-squares"], False, 0, None)
    assert repr(mapper.estimator) == "LeastSquaresMapper(alpha=2)"
