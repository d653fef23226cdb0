"""Figures of the linearity study."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.stats import binomtest

from ..linearity import LinearityReport
from ._drawing import AS_TYPED, axes_or_new, label_points, printable

_MOST_NUMBERED_ANCHORS = 12
_DARK_FROM = 0.6  # From this far up the colour scale, white numbers read better than black.
_MATRIX_TITLES = {
    "accuracy": "Precision@{k} of each map, in percent",
    "map_similarity": "Similarity between the maps",
    "control_similarity": "Similarity between the maps, if linear",
    "overlap": "Share of the column's training words that the row has too",
}
_N_DEVIATIONS = 2  # The half-length of the control's error bars, in standard deviations.
_CONTROL_STYLE: dict[str, Any] = {
    "fmt": "o",
    "color": "0.45",
    "markerfacecolor": "none",
    "markersize": 8,
    "capsize": 2,
    "label": "if one linear map made the data",
}


def plot_map_transfer(report: LinearityReport, *, ax: Axes | None = None) -> Axes:
    """Draw the accuracy of x0's map around each anchor against its similarity to the map there.

    This is Figure 3 of Nakashole and Flauger (2018), where x0 is the first anchor. Its slope alone
    is no evidence against one linear map. So a hollow marker shows where each point would lie if
    the truth were linear, and only a point well to the left of its marker departs from that.

    Parameters
    ----------
    report : LinearityReport
    ax : matplotlib Axes, default=None

    Returns
    -------
    ax : matplotlib Axes
        Vertical bars are 95% intervals, and horizontal ones two deviations of the control.
    """
    ax = axes_or_new(ax)
    similarity, accuracy = report.map_similarity[0], report.accuracy[0]
    control = report.control_similarity[0]
    colors = ["C1"] + ["C0"] * (len(accuracy) - 1)
    ax.scatter(similarity, accuracy, color=colors, zorder=3)
    intervals = [
        binomtest(round(share * n), int(n)).proportion_ci(method="wilson")
        for share, n in zip(accuracy, report.n_test, strict=True)
    ]
    errors = np.abs(np.transpose(intervals) - accuracy)
    ax.errorbar(similarity, accuracy, errors, fmt="none", alpha=0.6, label="95% interval")
    ax.hlines(accuracy, similarity, control, color=_CONTROL_STYLE["color"], linestyle=":")
    spread = _N_DEVIATIONS * report.control_deviation[0]
    ax.errorbar(control, accuracy, xerr=spread, **_CONTROL_STYLE)
    ax.margins(0.15)
    points = np.column_stack([similarity, accuracy])
    label_points(ax, list(zip(report.anchors, points, strict=True)))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Similarity of the anchor's map to x0's", ylabel=f"Precision@{report.k}")
    ax.set_title(f"The map of x0 = {printable(report.anchors[0])} elsewhere", **AS_TYPED)
    ax.grid(alpha=0.3)
    ax.legend(loc="lower right")
    return ax


def plot_similarity_trend(report: LinearityReport, *, ax: Axes | None = None) -> Axes:
    """Draw the similarity of each two maps against that of their anchors, beside the control's.

    Close anchors share training words, so both sets of points rise. A departure from one linear
    map shows as measured points that lie below the control's.

    Parameters
    ----------
    report : LinearityReport
    ax : matplotlib Axes, default=None

    Returns
    -------
    ax : matplotlib Axes
        The bars are two standard deviations of the control.
    """
    ax, pairs = axes_or_new(ax), np.triu_indices(len(report.anchors), 1)
    closeness = report.anchor_similarity[pairs]
    measured, control = report.map_similarity[pairs], report.control_similarity[pairs]
    ax.scatter(closeness, measured, zorder=3, label="measured")
    ax.vlines(closeness, measured, control, color=_CONTROL_STYLE["color"], linestyle=":")
    spread = _N_DEVIATIONS * report.control_deviation[pairs]
    ax.errorbar(closeness, control, spread, **_CONTROL_STYLE)
    # A fixed scale keeps a gap of no consequence from filling the panel.
    ax.set_ylim(min(0, measured.min(), control.min()), 1)
    ax.set(xlabel="Cosine between two anchors", ylabel="Similarity of their maps")
    ax.set_title("Each two maps, beside the linear control")
    ax.grid(alpha=0.3)
    ax.legend(loc="best")
    return ax


def plot_anchor_matrix(
    report: LinearityReport, kind: str = "accuracy", *, ax: Axes | None = None
) -> Axes:
    """Draw one of the study's anchor-by-anchor matrices. A row is one anchor's map.

    Parameters
    ----------
    report : LinearityReport
    kind : {"accuracy", "map_similarity", "control_similarity", "overlap"}, default="accuracy"
    ax : matplotlib Axes, default=None

    Returns
    -------
    ax : matplotlib Axes
    """
    if kind not in _MATRIX_TITLES:
        raise ValueError(f"kind must be one of {tuple(_MATRIX_TITLES)}, got {kind!r}.")
    ax, accuracy = axes_or_new(ax), kind == "accuracy"
    top, digits = (100, 0) if accuracy else (1, 2)
    values = top * getattr(report, kind)
    bottom = min(values.min(), 0)
    image = ax.imshow(values, cmap="Blues", vmin=bottom, vmax=top)
    if len(values) <= _MOST_NUMBERED_ANCHORS:
        for (row, column), value in np.ndenumerate(values):
            ink = "white" if value > bottom + _DARK_FROM * (top - bottom) else "black"
            ax.text(column, row, f"{value:z.{digits}f}", ha="center", va="center", size=8, c=ink)
    else:
        ax.figure.colorbar(image, ax=ax, shrink=0.8)
    places, names = range(len(values)), list(map(printable, report.anchors))
    ax.set_xticks(places, names, rotation=40, ha="right", rotation_mode="anchor", **AS_TYPED)
    ax.set_yticks(places, names, **AS_TYPED)
    ax.set(xlabel="Tested around" if accuracy else "Map of", ylabel="Map of")
    ax.set_title(_MATRIX_TITLES[kind].format(k=report.k))
    return ax


def linearity_figure(report: LinearityReport) -> Figure:
    """Put `plot_map_transfer`, `plot_similarity_trend` and the accuracy matrix under the verdict.

    The figure needs no display, and pyplot does not know of it: call its ``savefig``.

    Parameters
    ----------
    report : LinearityReport

    Returns
    -------
    figure : matplotlib Figure
    """
    side = float(np.clip(2 + 0.4 * len(report.anchors), 4.8, 12))
    figure = Figure(figsize=(3.1 * side, side), layout="constrained")
    transfer, trend, accuracy = figure.subplots(1, 3)
    verdict = "The data departs from" if report.departs else "No departure from"
    others = ~np.eye(len(report.anchors), dtype=bool)
    figure.suptitle(
        f"{verdict} one linear map: mean map similarity is "
        f"{report.map_similarity[others].mean():.2f}, and would be "
        f"{report.control_similarity[others].mean():.2f} if linear.\nTwo neighbourhoods share "
        f"{report.overlap[others].mean():.0%} of their training words on average."
    )
    plot_map_transfer(report, ax=transfer)
    plot_similarity_trend(report, ax=trend)
    plot_anchor_matrix(report, "accuracy", ax=accuracy)
    return figure
