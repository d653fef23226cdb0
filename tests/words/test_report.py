"""The views of a translation report, and the paired test, against SciPy."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest

from skcrossmap import Dictionary, Embeddings, Translator
from skcrossmap.evaluation import compare
from skcrossmap.exceptions import CrossMapWarning
from skcrossmap.translator import TranslationReport, WordResult


def report_of(ranks, scores=None):
    scores = np.zeros(len(ranks)) if scores is None else scores
    rows = [
        WordResult(f"w{n}", "a", score, rank, rank == 1, n + 1, False, "b")
        for n, (rank, score) in enumerate(zip(ranks, scores, strict=True))
    ]
    return TranslationReport({1: 0, 5: 0}, 0, 1, len(rows), [], "reranked", 0, rows)


@pytest.fixture
def report():
    angles = np.radians([0, 30, 70, 120])
    circle = np.c_[np.cos(angles), np.sin(angles)]
    source, target = Embeddings(["a", "b", "=c", "d"], circle), Embeddings([*"Axyz"], circle)
    test = Dictionary([("=c", "a"), ("a", "a"), ("b", "a"), ("b", "z"), ("e", "x")])
    return Translator(None, source, target, "nn").evaluate(test, k=(1, 2))


def test_a_row_for_each_word(report):
    one = pytest.approx(1)
    assert report.rows == [
        ("=c", "y", one, None, False, 3, False, "A"),
        ("a", "A", one, 1, True, 1, True, "A"),
        ("b", "x", one, 2, False, 2, False, "A | z"),
    ]
    frame = report.to_frame()
    assert list(frame.columns) == list(WordResult._fields)
    assert frame["correct"].mean() == report.precision_at[1]
    assert (frame["rank"] <= 2).mean() == report.precision_at[2]


def test_the_spreadsheet_has_a_header_and_no_formula(report, tmp_path):
    report.to_csv(tmp_path / "words.csv")
    rows = list(csv.DictReader((tmp_path / "words.csv").read_text().splitlines()))
    assert [(row["word"], row["rank"]) for row in rows] == [("'=c", ""), ("a", "1"), ("b", "2")]


def test_breakdown_by_spelling_and_frequency(report):
    breakdown = report.breakdown(k=2, bands=[2, 1000])
    assert breakdown.n_words == {
        "all": 3,
        "not identical": 2,
        "rank 1 to 2": 2,
        "rank 3 to 1,000": 1,
    }
    assert list(breakdown.precision.values()) == [2 / 3, 1 / 2, 1, 0]
    assert breakdown.interval["all"] == report.interval(k=2)
    assert "not identical" in str(breakdown)


@pytest.mark.parametrize("n_right", [0, 7, 40])
@pytest.mark.parametrize("confidence", [0.5, 0.95])
def test_the_interval_is_wilsons(n_right, confidence):
    report = report_of([1] * n_right + [None] * (40 - n_right))
    expected = binomtest(n_right, 40).proportion_ci(confidence, "wilson")
    assert_allclose(report.interval(1, confidence), expected, atol=1e-12)


def test_reliability_groups_words_by_confidence():
    report = report_of([1, 2, 1, 1], [0.9, 0.1, 0.3, 0.7])
    assert_allclose(report.reliability(2), [[0.2, 0.8], [0.5, 1]])


def test_compare_is_mcnemars_exact_test():
    first = report_of([1] * 50 + [1] * 12 + [3] * 4 + [None] * 34)
    second = report_of([1] * 50 + [3] * 12 + [1] * 4 + [None] * 34)
    result = compare(first, second)
    assert (result.only_first, result.only_second, result.precision) == (12, 4, (0.62, 0.54))
    assert result.p_value == pytest.approx(binomtest(4, 16).pvalue)
    assert result.p_value == compare(second, first).p_value
    assert_allclose(result.interval, [0.0006, 0.1562], atol=0.001)
    assert compare(first, second, k=5).p_value == compare(first, first).p_value == 1


def test_compare_keeps_to_the_shared_words():
    with pytest.warns(CrossMapWarning, match="Only the 2 that both cover"):
        assert compare(report_of([1, 1, 1]), report_of([1, 2])).difference == 0.5


def test_bad_input(report):
    for call, cause in [
        (lambda: report.interval(k=5), "largest evaluated.*1 to 2"),
        (lambda: report.interval(confidence=95), "confidence must be"),
        (lambda: report.breakdown(bands=[0.5]), "bands"),
        (report.reliability, "not probabilities"),
        (lambda: compare(report, report_of([1])), "no word in common"),
        (lambda: compare(report, 0.5), "results of Translator.evaluate"),
    ]:
        with pytest.raises((ValueError, TypeError), match=cause):
            call()
