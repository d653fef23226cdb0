"""The figures of the linearity study show its numbers and its anchors."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

from skcrossmap import LeastSquaresMapper, plot
from skcrossmap.datasets import make_spaces
from skcrossmap.linearity import neighborhood_study

AWKWARD = ["$x$", r"$\nonsense{$", "_hidden"]


@pytest.fixture(scope="module")
def study():
    spaces = make_spaces(400, 8, kind="piecewise", noise=0.3, random_state=0)
    words = spaces.source, spaces.target, spaces.dictionary, ["s0", "s1", "s2"]
    return neighborhood_study(*words, k=1, estimator=LeastSquaresMapper(), random_state=0)


def texts(items):
    return [item.get_text() for item in items]


def test_map_transfer_is_the_first_row_of_both_matrices(study, ax):
    assert plot.plot_map_transfer(study, ax=ax) is ax
    expected = np.column_stack([study.map_similarity[0], study.accuracy[0]])
    assert_allclose(ax.collections[0].get_offsets(), expected)
    assert_allclose([text.xy for text in ax.texts], expected)
    assert texts(ax.texts) == study.anchors


def bar_ends(container):
    return np.array(container.lines[2][0].get_segments())


def test_map_transfer_has_intervals_and_the_control(study, ax):
    intervals, control = plot.plot_map_transfer(study, ax=ax).containers
    low, high = bar_ends(intervals)[:, :, 1].T
    assert (low <= study.accuracy[0]).all() and (study.accuracy[0] <= high + 1e-12).all()
    assert (high - low > 1 / study.n_test).all()
    assert_allclose(control.lines[0].get_xdata().astype(float), study.control_similarity[0])
    assert_allclose(
        np.ptp(bar_ends(control)[:, :, 0], 1), 4 * study.control_deviation[0], atol=1e-9
    )


def test_the_trend_has_each_pair_of_anchors_beside_its_control(study, ax):
    assert plot.plot_similarity_trend(study, ax=ax) is ax
    pairs = [0, 0, 1], [1, 2, 2]
    expected = np.column_stack([study.anchor_similarity[pairs], study.map_similarity[pairs]])
    assert_allclose(ax.collections[0].get_offsets(), expected)
    assert_allclose(bar_ends(ax.containers[0])[:, :, 1].mean(1), study.control_similarity[pairs])


@pytest.mark.parametrize(
    ("departs", "title"), [(True, "The data departs"), (False, "No departure")]
)
def test_the_figure_states_the_verdict(study, departs, title):
    assert plot.linearity_figure(replace(study, departs=departs)).get_suptitle().startswith(title)


@pytest.mark.parametrize(
    ("kind", "scale"),
    [("accuracy", 100), ("map_similarity", 1), ("control_similarity", 1), ("overlap", 1)],
)
def test_a_matrix_has_a_row_for_each_map(study, ax, kind, scale):
    assert plot.plot_anchor_matrix(study, kind, ax=ax) is ax
    values = getattr(study, kind)
    assert_allclose(ax.images[0].get_array(), scale * values)
    assert texts(ax.get_xticklabels()) == texts(ax.get_yticklabels()) == study.anchors
    written = {text.get_position(): float(text.get_text()) for text in ax.texts}
    assert written[2, 0] / scale == pytest.approx(values[0, 2], abs=0.0051)


def test_many_anchors_get_a_colour_bar_instead_of_numbers(study, ax):
    wide = replace(study, anchors=list("abcdefghijklm"), accuracy=np.eye(13))
    plot.plot_anchor_matrix(wide, ax=ax)
    assert not ax.texts
    assert ax.images[0].colorbar is not None


def test_the_linearity_figure_needs_no_pyplot_and_keeps_the_anchors_as_typed(study, svg):
    open_figures = pyplot.get_fignums()
    figure = plot.linearity_figure(replace(study, anchors=AWKWARD))
    assert len(figure.axes) == 3
    assert pyplot.get_fignums() == open_figures
    drawn = svg(figure)
    assert [drawn.count(f">{word}</text>") for word in AWKWARD] == [3, 3, 3]
    assert "x0 = $x$ elsewhere</text>" in drawn


def test_control_characters_in_anchors_are_spelled_out(study, svg):
    drawn = svg(plot.linearity_figure(replace(study, anchors=["a\x07", "b\x00", "c\uffff"])))
    assert all(f">{word}</text>" in drawn for word in [r"a\x07", r"b\x00", r"c\uffff"])


def test_an_unknown_kind_of_matrix_is_refused(study, ax):
    with pytest.raises(ValueError, match="kind must be one of"):
        plot.plot_anchor_matrix(study, "norms", ax=ax)
