"""Results go to standard output, and each mistake or doubt is one line on standard error."""

import io
import json
import os
import signal
import subprocess
import sys

import pytest

import skcrossmap
from skcrossmap import Embeddings
from skcrossmap.cli._parser import build_parser
from skcrossmap.io import (
    load_embeddings,
    load_mapper,
    save_embeddings,
)

FIT = "fit s.vec t.vec --dictionary train.txt --method multi-step"
EVALUATE = "evaluate map.npz s.vec t.vec --dictionary test.txt"
TRANSLATE = "translate map.npz s.vec t.vec"

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")


def test_words_are_utf8_in_any_locale(run, planted, monkeypatch):
    words = ["größe", "zee\udcc3n"]  # The second is cut inside a character.
    save_embeddings(Embeddings(words, planted.target.vectors[:2]), "two.vec")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert run("translate map.npz s.vec two.vec s0").status == 0
    assert sys.stdout.buffer.getvalue().split()[1::3] == ["größe".encode(), b"zee\xc3n"]


def test_without_a_dictionary_the_encoding_is_that_of_the_vectors(run):
    glossary = "glossary utf16.vec utf16.vec t7 --min-confidence 0"
    assert run(glossary).status == 1
    assert "t7\tt7" in run(f"{glossary} --encoding utf-16").out


DOUBTS = {
    f"{FIT} --dictionary few.txt": "5 distinct pairs are too few",
    f"{FIT} --dictionary shuffled.txt": "no better than chance",
    f"{FIT} --test train.txt": "200 of the 200 test words were also trained on",
    f"{FIT} --test test.txt --limit 220": "Only 20 (20%) of the 101 dictionary pairs",
    f"{EVALUATE} --dictionary train.txt": "200 of the 200 test words were also trained on",
    f"{FIT} --jobs 2": "--jobs does nothing without --method locally-linear",
    "fit X.npy y.npy --header": "--header does nothing without --dictionary FILE",
    "evaluate map.npz X.npy y.npy": "200 of the 300 test rows were also trained on",
}


@pytest.mark.parametrize(("command", "cause"), DOUBTS.items())
def test_a_doubt_is_said_once(run, command, cause):
    status, out, err = run(f"{command} --json")
    assert status == 0 and json.loads(out)
    assert err.startswith("skcrossmap: warning: ") and err.count("\n") == 1 and cause in err


def test_options_may_stand_between_words_until_two_dashes():
    args = build_parser().parse_args(["semantic-change", "a", "b", "dog", "--json", "--", "-ing"])
    assert (args.source, args.target, args.words, args.json) == ("a", "b", ["dog", "-ing"], True)


USAGE = {
    "": "required: command",
    "align": "invalid choice",
    "translat": "maybe you meant 'translate'",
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
    "fit X.npy y.npy --dictionary train.txt --method cca": "a line, pass --word-lists.",
    f"{FIT} --method best": "no method 'best'. Choose from cca, index, least-squares",
    f"{FIT} --param depth=3": "NAME among alpha, n_components",
    f"{FIT} --param alpha=much": "got 'much'",
    f"{FIT} --induced new.txt": "needs --self-learning",
    f"{FIT} --seed-words identical": "not both",
    f"{FIT} --dictionary foreign.txt": "None of the 1 dictionary pairs",
    f"{FIT} --dictionary backwards.txt": "300 would: swap the dictionary's columns (--columns",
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
    "translate map.npz s.vec": "map.npz is a map: give two files",
    "translate map.npz s.vec no.vec s7": "no.vec: No such file",
    "translate s.vec t.vec s7 --reverse": "--reverse needs a map",
    f"{TRANSLATE} s7 --reverse": "swap them or drop --reverse",
    f"{EVALUATE} --per-word test.txt": "overwrite the input test.txt",
    f"{EVALUATE} --per-word words.xlsx": "End the name in .csv",
    f"{EVALUATE} --columns 0 1": "takes two different columns",
    f"{FIT} --per-word words.csv": "needs --test",
    "fit X.npy y.npy --shared": "needs --export",
    "fit X.npy y.npy --columns 1 2": "needs --dictionary",
    "evaluate map.npz X.npy y.npy --columns 1 2": "needs --dictionary",
    f"{FIT} --id-column word": "--id-column is for tables, and there is none in s.vec or t.vec",
    "fit X.npy y.npy --vector-column v": "--vector-column is for tables",
    "transform map.npz s.vec new.vec --id-column word": "--id-column is for tables",
    "migrate-report X.npy y.npy --new-queries y.npy --id-column id": "--id-column is for tables",
    f"{TRANSLATE} s7 --no-ids": "--no-ids would drop the words",
    "glossary map.npz s.vec t.vec s7": "Use a map from `fit --rerank`",
    "fit X.npy y.npy --query-id-column id": "pairs --source-queries with --target-queries",
    f"{FIT} --metric dot": "is for rows without words",
    f"{FIT} --param self-learning.tol=1": "no self-learning, only multi-step",
    "fit X.npy y.npy --method cca --source-queries X.npy": "needs --method index",
    "transform no.npz s.vec new.vec": "no.npz: No such file",
    "transform map.npz s.vec s.vec": "overwrite the input s.vec",
    "transform map.npz s.vec map.npz": "overwrite the input map.npz",
    "transform map.npz t.vec s.vec": "pass --side target",
    "transform map.npz narrow.vec new.vec": "map's source side was fitted on 8",
    "transform map.npz X.npy new.vec": "these vectors have no words",
    "transform map.npz t.vec new.vec --side target --predict": "drop --side target",
}


@pytest.mark.parametrize(("command", "cause"), (USAGE | MISTAKES).items())
def test_a_mistake_is_one_line_and_changes_no_file(run, files, command, cause):
    before = files()
    status, out, err = run(command)
    assert err.startswith("skcrossmap: error: ") and err.count("\n") == 1 and cause in err
    assert (status, out) == (2 if command in USAGE else 1, "") and files() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_old_file(run, files, monkeypatch, number):
    before = files()
    monkeypatch.setattr(os, "replace", lambda *_: signal.raise_signal(number))
    interrupt = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may ignore it.
    try:
        assert run("transform map.npz s.vec narrow.vec") == (128 + number, "", "")
    finally:
        signal.signal(signal.SIGINT, interrupt)
    assert files() == before


@pytest.mark.parametrize("command", [f"{TRANSLATE} s7", "transform map.npz s.vec /dev/stdout"])
@posix_only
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


@pytest.fixture
def closed_pipe():
    """A pipe whose reader has left."""
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        yield pipe


@posix_only
@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_files_are_written_though_nobody_reads_the_messages(run, closed_pipe, monkeypatch, stream):
    monkeypatch.setattr(sys, stream, closed_pipe)
    assert run(f"{FIT} --test train.txt -o new.npz").status == 0
    assert load_mapper("new.npz").n_features_in_ == 8


@posix_only
def test_a_broken_output_is_a_failure(run, files, closed_pipe):
    before, pipe = files(), f"/dev/fd/{closed_pipe.fileno()}"
    for command in f"{FIT} -o map.npz --export {pipe} b.vec", f"transform map.npz s.vec {pipe}":
        status, _, err = run(command)
        assert status == 141 and "No file was written" in err and files() == before


@posix_only
def test_the_report_stays_out_of_vectors_on_standard_output(run, monkeypatch):
    with open("log", "w") as log:
        monkeypatch.setattr(sys, "stdout", log)
        status, _, err = run(f"{FIT} --export /dev/fd/{log.fileno()} b.vec")
    assert status == 0 and err.startswith("Fitted") and len(load_embeddings("log").words) == 300


def test_closed_standard_streams(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        status, _, err = run(f"{TRANSLATE} s7")
    assert status == 1 and "standard output is closed" in err
    monkeypatch.setattr(sys, "stderr", None)
    assert run(f"{TRANSLATE} yak")[:2] == (1, "")
    sys.stderr.close()
