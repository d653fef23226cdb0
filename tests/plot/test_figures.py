"""The figures show the numbers and the words that they were given."""

import importlib
import sys
from dataclasses import replace

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from skcrossmap import (
    Dictionary,
    Embeddings,
    OrthogonalMapper,
    Translator,
    plot,
)
from skcrossmap.datasets import make_spaces
from skcrossmap.exceptions import UnknownWordError

PAIRS = [(f"s{i}", f"t{i}") for i in range(6)]
AWKWARD = ["$x$", r"$\nonsense{$", "_hidden"]


def texts(items):
    return [item.get_text() for item in items]


def gaps(ax):
    ends = np.array(ax.collections[0].get_segments())
    return np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: make_pipeline(Normalizer(), m)])
def test_mapping_brings_each_word_to_its_translation(planted, wrap):
    source, target = planted.source, planted.target
    mapper = wrap(OrthogonalMapper()).fit(source.vectors, target.vectors)
    before, after = Figure().subplots(1, 2)
    assert plot.plot_spaces(source, target, PAIRS, ax=before) is before
    assert plot.plot_spaces(source, target, PAIRS, mapper, ax=after) is after
    assert gaps(after).max() < 0.05 < 0.5 < gaps(before).mean()
    ends = np.array(after.collections[0].get_segments())
    places = {text.get_text(): text.xy for text in after.texts}
    assert_allclose([[places[word] for word in pair] for pair in PAIRS], ends)


def test_unequal_widths_and_a_word_with_two_translations(ax):
    spaces = make_spaces(50, 6, 3, random_state=0)
    plot.plot_spaces(spaces.source, spaces.target, [("s0", "t0"), ("s0", "t1")], ax=ax)
    assert texts(ax.texts) == ["s0", "t0", "t1"]
    assert len(gaps(ax)) == 2


def test_one_pair_of_equal_vectors_in_one_dimension(ax):
    space = Embeddings(["a"], [[2.0]])
    assert_array_equal(gaps(plot.plot_spaces(space, space, [("a", "a")], ax=ax)), [0])


def test_the_labels_of_close_words_do_not_overlap(ax):
    words = ["dog", "cat", "hund", "katze"]
    space = Embeddings([*words, "far"], [[1, 0], [1, 0.01], [1, 0.02], [1, 0.03], [-1, 1]])
    plot.plot_spaces(space, space, [("dog", "hund"), ("cat", "katze"), ("far", "far")], ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 6


def test_words_and_names_are_drawn_as_typed(ax, svg):
    space = Embeddings([*AWKWARD, "caf\udce9", "bell\x07"], np.eye(5))
    pairs = zip(space.words, space.words[::-1], strict=True)
    plot.plot_spaces(space, space, pairs, names=("$y$", "_target\x1b"), ax=ax)
    drawn = svg(ax.figure)
    for word in [*AWKWARD, "caf?", r"bell\x07", "$y$", r"_target\x1b"]:
        assert f">{word}</text>" in drawn


def test_precision_has_one_line_for_each_report(planted, ax):
    mapper = OrthogonalMapper().fit(planted.source.vectors[:200], planted.target.vectors[:200])
    test = Dictionary(planted.dictionary.pairs[200:])
    real = Translator(mapper, planted.source, planted.target).evaluate(test, k=(1, 3))
    reports = {"real": real, "$x$": replace(real, precision_at={5: 0.5, 1: 0.25})}
    assert plot.plot_precision(reports, ax=ax) is ax
    assert_allclose(ax.lines[0].get_xydata(), list(real.precision_at.items()))
    assert_allclose(ax.lines[1].get_xydata(), [[1, 0.25], [5, 0.5]])
    assert texts(ax.get_legend().get_texts()) == ["real", "$x$"]


def test_hubness_counts_the_candidates_retrieved_at_least_so_often(ax):
    assert plot.plot_hubness({"hubs": [0, 0, 1, 7, 1, 0]}, ax=ax) is ax
    assert_array_equal(ax.lines[0].get_xydata(), [[0, 6], [1, 3], [7, 1]])


def test_without_axes_a_new_figure_is_made():
    first, second = (plot.plot_hubness({"a": [1, 2]}).figure for _ in range(2))
    assert first.number != second.number
    pyplot.close(first)
    pyplot.close(second)


def test_bad_input_is_named(planted, ax):
    spaces = planted.source, planted.target
    with pytest.raises(ValueError, match="pairs is empty"):
        plot.plot_spaces(*spaces, [], ax=ax)
    with pytest.raises(UnknownWordError, match="yak"):
        plot.plot_spaces(*spaces, [("s0", "yak")], ax=ax)
    with pytest.raises(ValueError, match="reports must be a dict"):
        plot.plot_precision({}, ax=ax)
    with pytest.raises(ValueError, match="must be counts"):
        plot.plot_hubness({"skewness": 1.5}, ax=ax)


def test_without_matplotlib_the_error_names_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "skcrossmap.plot")
    for name in [name for name in sys.modules if name.partition(".")[0] == "matplotlib"]:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ImportError, match=r"`plot` extra"):
        importlib.import_module("skcrossmap.plot")
