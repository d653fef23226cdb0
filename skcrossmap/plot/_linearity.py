"""Figures of the linearity study."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..linearity import LinearityReport
from ._drawing import AS_TYPED, axes_or_new, label_points, printable

_MOST_NUMBERED_ANCHORS = 12
_MATRIX_TITLES = {
    "accuracy": "Precision@{k} of each map, in percent",
    "map_similarity": "Similarity between the maps",
    "control_similarity": "Similarity between the maps, if linear",
}


def plot_map_transfer(report: LinearityReport, *, ax: Axes | None = None) -> Axes:
    """Draw the accuracy of x0's map around each anchor against its similarity to the map there.

    This is Figure 3 of Nakashole and Flauger (2018). x0 is the first anchor.

    Parameters
    ----------
    report : LinearityReport
    ax : matplotlib Axes, default=None

    Returns
    -------
    ax : matplotlib Axes
    """
    ax = axes_or_new(ax)
    points = np.column_stack([report.map_similarity[0], report.accuracy[0]])
    ax.scatter(points[:, 0], points[:, 1], color=["C1"] + ["C0"] * (len(points) - 1), zorder=3)
    ax.margins(0.15)
    label_points(ax, list(zip(report.anchors, points, strict=True)))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Similarity of the anchor's map to x0's", ylabel=f"Precision@{report.k}")
    ax.set_title(f"The map of x0 = {printable(report.anchors[0])} elsewhere", **AS_TYPED)
    ax.grid(alpha=0.3)
    return ax


def plot_anchor_matrix(
    report: LinearityReport, kind: str = "accuracy", *, ax: Axes | None = None
) -> Axes:
    """Draw one of the study's anchor-by-anchor matrices. A row is one anchor's map.

    Parameters
    ----------
    report : LinearityReport
    kind : {"accuracy", "map_similarity", "control_similarity"}, default="accuracy"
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
            ink = "white" if value > bottom + 0.6 * (top - bottom) else "black"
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
    """Put `plot_map_transfer` and the accuracy and map-similarity matrices side by side.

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
    transfer, accuracy, similarity = figure.subplots(1, 3)
    plot_map_transfer(report, ax=transfer)
    plot_anchor_matrix(report, "accuracy", ax=accuracy)
    plot_anchor_matrix(report, "map_similarity", ax=similarity)
    return figure
