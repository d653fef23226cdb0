"""``skcrossmap fit``."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skcrossmap import Dictionary, Embeddings, IndexMapper
from skcrossmap.cli._methods import build_mapper
from skcrossmap.io import (
    load_dictionary,
    load_embeddings,
    load_mapper,
    save_dictionary,
    save_embeddings,
)
from skcrossmap.migration import evaluate_migration

FIT = "fit s.vec t.vec --dictionary train.txt --method multi-step"
EVALUATE = "evaluate map.npz s.vec t.vec --dictionary test.txt"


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


def test_fit_says_if_the_map_is_not_kept(run):
    assert "not kept: give -o FILE" in run(FIT).out
    assert "not kept" not in run(f"{FIT} -o new.npz").out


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


def test_rows_without_words(healthy, planted):
    X, y = planted.source.vectors, planted.target.vectors
    result = healthy("fit X.npy y.npy -o new.npz --limit 200 --export a.npy b.npy")
    assert (result["method"], result["n_pairs"], result["n_queries"]) == ("index", 200, 40)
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


def test_max_margin_is_the_default(healthy):
    options = "--test test.txt -o new.npz --seed 3 --no-rerank"
    result = healthy(f"fit s.vec t.vec --dictionary train.txt {options}")
    assert (result["method"], result["mrr"], result["retrieval"]) == ("max-margin", 1, "csls")
    assert repr(load_mapper("new.npz")) == "MaxMarginMapper(random_state=3)"


def test_a_dictionary_is_reranked_by_default(run, healthy, planted):
    quick = "--param max_iter=2 --param validation_fraction=0 --param n_candidates=5"
    result = healthy(f"fit s.vec t.vec --dictionary train.txt -o new.npz -k 1 3 {quick}")
    assert (result["method"], result["reranked"]) == ("max-margin", True)
    assert (result["evaluated_on"], result["retrieval"]) == ("held-out", "reranked")
    assert result["precision_at"]["3"] >= result["mrr"] > 0.9
    evaluate = EVALUATE.replace("map.npz", "new.npz")
    assert healthy(evaluate)["retrieval"] == "reranked"
    assert healthy(f"{evaluate} --retrieval nn")["retrieval"] == "nn"
    assert run("translate new.npz t.vec s.vec t7 --reverse").out.startswith("t7\ts7\t")
    healthy("transform new.npz X.npy out.npy")
    mapped = load_mapper("new.npz").mapper_.transform(planted.source)
    assert_allclose(np.load("out.npy"), mapped, atol=1e-5)
    assert "reranked" not in healthy(f"{FIT} --no-estimate")


def test_too_few_words_to_rerank_leave_the_plain_map(run):
    status, out, err = run(f"{FIT} --dictionary test.txt --rerank -o new.npz --json")
    assert status == 0 and "too small" in err and json.loads(out)["retrieval"] == "nn"
    assert repr(load_mapper("new.npz")) == "MultiStepMapper()"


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
    assert result["n_induced"] == len(found)
    assert len(set(found) & set(zip(source, target, strict=True))) > 0.95 * len(found) > 200
    assert_allclose(
        np.loadtxt("found.txt", usecols=2), load_mapper("new.npz").induced_scores_, 1e-5
    )


def test_a_failed_alignment_writes_nothing(run, files, planted):
    noise = np.random.default_rng(0).standard_normal((300, 8))
    save_embeddings(Embeddings(planted.target.words, noise), "t.vec")
    before = files()
    status, out, err = run("fit s.vec t.vec --seed-words none -o map.npz --induced found.txt")
    assert (status, out) == (3, "") and files() == before
    assert err.startswith("skcrossmap: error: ") and err.endswith("Nothing was written.\n")


def test_locally_linear(healthy):
    result = healthy(f"{FIT} --method locally-linear --jobs 1 -o new.npz")
    assert result["precision_at"]["1"] > 0.95 and result["local_maps_kept"] is False
    mapper = load_mapper("new.npz")
    assert (type(mapper).__name__, mapper.n_jobs) == ("LocallyLinearMapper", 1)
    assert healthy(EVALUATE.replace("map.npz", "new.npz"))["precision_at"]["1"] > 0.95


def test_the_base_of_local_maps_can_be_named():
    mapper = build_mapper("locally-linear", ["alpha=2", "estimator=least-squares"], False, 0, None)
    assert repr(mapper.estimator) == "LeastSquaresMapper(alpha=2)"


@pytest.mark.parametrize("shared", [[], ["--shared"]])
def test_an_export_of_rows_matches_what_transform_writes(healthy, shared):
    healthy(" ".join(["fit X.npy y.npy --method cca -o new.npz --export a.npy b.npy", *shared]))
    healthy(" ".join(["transform new.npz X.npy c.npy", *shared]))
    healthy(" ".join(["transform new.npz y.npy d.npy --side target", *shared]))
    assert_allclose(np.load("a.npy"), np.load("c.npy"))
    assert_allclose(np.load("b.npy"), np.load("d.npy"))
    assert healthy("evaluate a.npy b.npy -k 1")["precision_at"]["1"] > 0.95


def test_tables_are_paired_by_id(run, healthy, planted):
    ids = [f"doc{row}" for row in range(300)]
    new = pd.DataFrame({"id": ids, "title": "a", "new": list(planted.source.vectors)})
    old = pd.DataFrame({"key": ids, "url": "b", "old": list(planted.target.vectors)})
    new["other"] = list(planted.source.vectors[::-1, :3])
    new[:290].to_parquet("new.parquet")
    old[5:].sample(frac=1, random_state=0).to_json("old.jsonl", orient="records", lines=True)
    assert "Choose with --vector-column" in run("fit new.parquet old.jsonl").err
    files = "new.parquet old.jsonl --json --id-column id --id-column key"
    files += " --vector-column new --vector-column old"
    for command in f"fit {files} -o new.npz", f"evaluate new.npz {files}":
        status, out, err = run(command)
        result = json.loads(out)
        assert status == 0 and "Paired 285 rows by id" in err and result["precision_at"]["1"] > 0.95
        assert (result["n_unmatched_source"], result["n_unmatched_target"]) == (5, 10)
    healthy("transform new.npz new.parquet out.parquet --id-column id --vector-column new")
    written = pd.read_parquet("out.parquet")
    assert list(written) == list(new)
    assert_allclose(np.stack(written["new"]), planted.target.vectors[:290], atol=0.1)


def test_queries_and_the_metric_reach_the_fit(healthy, planted):
    X, y = planted.source.vectors, planted.target.vectors
    queries = {"source_queries": X[:60] + 0.3, "target_queries": y[:60] - 0.3}
    for name, rows in queries.items():
        np.save(name, rows)
    for given in ["source_queries"], ["target_queries"], list(queries):
        flags = " ".join(f"--{name.replace('_', '-')} {name}.npy" for name in given)
        assert healthy(f"fit X.npy y.npy -o new.npz --metric dot {flags}")["metric"] == "dot"
        mapper = IndexMapper("dot").fit(X, y, **{name: queries[name] for name in given})
        assert_allclose(load_mapper("new.npz").predict(X), mapper.predict(X), atol=1e-5)


def test_the_estimate_does_not_copy_the_files(healthy):
    X = np.random.default_rng(0).standard_normal((100_000, 128), np.float32)
    np.save("big.npy", X)
    np.save("turned.npy", X[:, ::-1])
    peaks = []
    for option in "--no-estimate", "":
        tracemalloc.start()
        healthy(f"fit big.npy turned.npy --method orthogonal -k 1 {option}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 1.5 * X.nbytes


def test_no_output_is_replaced_if_one_fails(run, files, planted):
    words = [*planted.target.words[:-1], "two words"]  # The binary format cannot hold the last.
    save_embeddings(Embeddings(words, planted.target.vectors), "t.npy")
    before = files()
    status, _, err = run(f"{FIT.replace('t.vec', 't.npy')} -o map.npz --export narrow.vec new.bin")
    assert status == 1 and "two words" in err and files() == before


def test_a_parameter_goes_to_the_method_unless_a_layer_is_named():
    mapper = build_mapper("max-margin", ["max_iter=3", "self-learning.max_iter=4"], True, 0, None)
    assert (mapper.estimator.max_iter, mapper.max_iter) == (3, 4)


def test_per_word_results_and_the_breakdown(run, healthy):
    for command in f"{FIT} --test test.txt", EVALUATE:
        result = healthy(f"{command} --per-word words.csv --breakdown")
        assert result["breakdown"]["n_words"]["all"] == 100
        rows = pd.read_csv("words.csv")
        assert (len(rows), rows["word"][0], rows["answer"][0]) == (100, "s200", "t200")
        Path("words.csv").unlink()
        assert "not identical" in run(f"{command} --breakdown").out


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ("", "cca"),
        ("--limit 70", "self-learning cca"),
        ("--self-learning", "self-learning cca"),
        ("--induced found.txt", "self-learning cca"),
        ("--param max_words=200", "self-learning cca"),
    ],
)
def test_many_identical_words_need_no_self_learning(healthy, planted, options, method):
    save_embeddings(Embeddings(planted.source.words, planted.target.vectors), "later.vec")
    result = healthy(f"fit s.vec later.vec --seed-words identical --method cca {options}")
    assert result["method"] == method


@pytest.mark.parametrize("method", ["cca", "least-squares --param normalize=center"])
def test_a_test_during_the_fit_equals_one_afterwards(run, planted, method):
    """It searches the mapped vectors alone, yet knows the zero rows and the training words."""
    vectors = planted.source.vectors + np.random.default_rng(0).normal(0, 0.3, (300, 8))
    vectors[::7] = 0
    save_embeddings(Embeddings(planted.source.words, vectors), "noisy.npy")
    save_dictionary(planted.dictionary[180:], "test.txt")
    files = "noisy.npy t.vec --json --dictionary"
    during = run(f"fit {files} train.txt --method {method} --test test.txt -o new.npz")
    after = run(f"evaluate new.npz {files} test.txt")
    report = json.loads(after.out)
    assert report["n_trained_on"] == 17 and report["coverage"] < 0.9 and report["mrr"] < 1
    assert report.items() <= json.loads(during.out).items() and during.err == after.err
