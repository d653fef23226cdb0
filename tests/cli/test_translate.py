"""``skcrossmap translate`` and ``skcrossmap evaluate``."""

import json
from pathlib import Path

import pandas as pd
import pytest

from skcrossmap import Embeddings, MultiStepMapper, OrthogonalMapper, Translator
from skcrossmap.datasets import load_sample
from skcrossmap.io import (
    load_dictionary,
    load_mapper,
    save_embeddings,
    save_mapper,
)

FIT = "fit s.vec t.vec --dictionary train.txt --method multi-step"
EVALUATE = "evaluate map.npz s.vec t.vec --dictionary test.txt"
TRANSLATE = "translate map.npz s.vec t.vec"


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


def test_a_map_fitted_on_a_data_frame(healthy, planted):
    frame = pd.DataFrame(planted.source.vectors, columns=list("abcdefgh"))
    save_mapper(MultiStepMapper().fit(frame[250:], planted.target.vectors[250:]), "new.npz")
    assert healthy("evaluate new.npz X.npy y.npy --limit 250")["precision_at"]["10"] == 1


def test_reverse(run, healthy):
    assert run("translate map.npz t.vec s.vec t7 -k 1 --reverse").out.startswith("t7\ts7\t")
    command = "evaluate map.npz t.vec s.vec --dictionary test.txt --columns 2 1 --reverse"
    assert healthy(command)["mrr"] == 1
    status, out, _ = run("evaluate map.npz y.npy X.npy --reverse --json")
    assert status == 0 and json.loads(out)["precision_at"]["1"] > 0.95


def test_aligned_spaces_need_no_map(run, healthy):
    healthy(f"{FIT} --export a.vec b.vec")
    assert healthy("evaluate a.vec b.vec --dictionary test.txt")["mrr"] == 1
    Path("s7").touch()  # A word may be the name of a file too.
    assert run("translate a.vec b.vec s7 s8 -k 1").out.split()[1::3] == ["t7", "t8"]
    assert run("translate a.vec b.vec -k 1", stdin=b"s7\n").out.startswith("s7\tt7\t")
    assert "leave the map out" in run("translate map.npz a.vec b.vec s7").err


def test_word_lists_name_bare_rows(healthy, planted):
    Path("s.txt").write_text("\n".join(planted.source.words))
    Path("t.txt").write_text("\n".join(planted.target.words))
    command = "evaluate map.npz X.npy y.npy --dictionary test.txt --word-lists s.txt t.txt"
    assert healthy(command) == healthy(EVALUATE)


def test_vectors_of_another_model_get_one_warning(run):
    en, de, train, _ = load_sample()
    save_mapper(OrthogonalMapper().fit(*train.vectors(en, de)), "new.npz")
    save_embeddings(en, "en.npy")
    save_embeddings(Embeddings(de.words, de.vectors[:, ::-1]), "other.npy")
    status, _, err = run("translate new.npz en.npy other.npy dog")
    assert status == 0 and err.count("\n") == 1 and "another language or model" in err
