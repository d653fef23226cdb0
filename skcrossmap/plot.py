"""Figures. Each ``plot_`` function draws on ``ax``, or on a new figure, and returns the axes."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from sklearn.decomposition import PCA

from ._dictionary import Dictionary
from ._embeddings import Embeddings
from ._unwrap import final_mapper
from ._utils.rows import unit
from ._utils.types import Array
from .linearity import LinearityReport

try:
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator, PercentFormatter
except ImportError as error:
    raise ImportError(
        "Figures need matplotlib, which comes with the `plot` extra: run "
        '`pip install ".[plot]"` in the project\'s folder, or `pip install matplotlib`.'
    ) from error

__all__ = [
    "linearity_figure",
    "plot_anchor_matrix",
    "plot_hubness",
    "plot_map_transfer",
    "plot_precision",
    "plot_spaces",
]

_AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
_BACKGROUND_WORDS = 2000
_LABEL_SIZE = 9
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_MOST_NUMBERED_ANCHORS = 12
_MATRIX_TITLES = {
    "accuracy": "Precision@{k} of each map, in percent",
    "map_similarity": "Similarity between the maps",
    "control_similarity": "Similarity between the maps, if linear",
}


def plot_spaces(
    source: Embeddings,
    target: Embeddings,
    pairs: Iterable[Sequence[str]],
    mapper: Any = None,
    *,
    names: tuple[str, str] = ("source", "target"),
    ax: Axes | None = None,
) -> Axes:
    """Draw both spaces in one plane, and join each labelled word to its translation.

    The plane is the first two principal components of the labelled words' unit vectors. The first
    2,000 words of each space are drawn faintly behind them.

    Parameters
    ----------
    source, target : Embeddings
        Raw vectors. Without a mapper, the narrower side is padded with zeros.
    pairs : Dictionary, or iterable of (str, str)
        The words to label. About ten pairs stay readable.
    mapper : estimator, default=None
        A fitted mapper, a Pipeline that ends in one, or a fitted search over either. Without one,
        the spaces are drawn as they are before mapping.
    names : (str, str), default=("source", "target")
        For the legend.
    ax : matplotlib Axes, default=None

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from skcrossmap import OrthogonalMapper
    >>> from skcrossmap.datasets import load_sample
    >>> en, de, train, _ = load_sample()
    >>> mapper = OrthogonalMapper().fit(*train.vectors(en, de))
    >>> pairs = [("dog", "hund"), ("king", "könig"), ("water", "wasser")]
    >>> plot_spaces(en, de, pairs, mapper, ax=Figure().subplots()).get_title()
    'After mapping'
    """
    words = list(zip(*Dictionary(pairs), strict=True))
    if not words:
        raise ValueError("pairs is empty: give at least one pair of words to label.")
    n_pairs = len(words[0])
    sides = [
        np.vstack([*(space[word] for word in labelled), space.vectors[:_BACKGROUND_WORDS]])
        for space, labelled in zip((source, target), words, strict=True)
    ]
    if mapper is not None:
        target_map = final_mapper(mapper).transform_target
        sides = [np.asarray(mapper.transform(sides[0])), target_map(sides[1])]
    points = _project(sides, n_pairs)

    ax = _axes(ax)
    ends = np.stack([side[:n_pairs] for side in points], axis=1)
    ax.add_collection(LineCollection(list(ends), colors="0.45", linewidths=0.7, zorder=2))
    handles = []
    for side, color, marker in zip(points, ("C0", "C1"), "os", strict=True):
        x, y = side.T
        ax.scatter(x[n_pairs:], y[n_pairs:], s=4, color=color, alpha=0.15, linewidths=0)
        handles.append(ax.scatter(x[:n_pairs], y[:n_pairs], 26, color, marker=marker, zorder=3))
    ax.margins(0.17, 0.1)
    labels = (dict(zip(*side, strict=False)) for side in zip(words, points, strict=True))
    _label(ax, [label for side in labels for label in side.items()])
    ax.set(xticks=[], yticks=[], title="Before mapping" if mapper is None else "After mapping")
    _legend(ax, handles, names)
    return ax


def plot_precision(reports: Mapping[str, Any], *, ax: Axes | None = None) -> Axes:
    """Draw precision against k, one line for each report.

    Parameters
    ----------
    reports : dict of str to TranslationReport or MigrationReport
        By name. Evaluate with many ranks, such as ``k=range(1, 21)``.
    ax : matplotlib Axes, default=None
    """
    _require_some(reports, "reports")
    ax, lines = _axes(ax), []
    for report, marker in zip(reports.values(), cycle("os^Dv<>")):
        depths, shares = zip(*sorted(report.precision_at.items()), strict=True)
        lines += ax.plot(depths, shares, marker=marker, markersize=4)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="k", ylabel="Precision@k")
    ax.grid(alpha=0.3)
    _legend(ax, lines, reports)
    return ax


def plot_hubness(occurrences: Mapping[str, Any], *, ax: Axes | None = None) -> Axes:
    """Draw how many candidates are retrieved at least so often. A long tail is hubs.

    Parameters
    ----------
    occurrences : dict of str to array-like of shape (n_candidates,)
        By name, the counts of `skcrossmap.metrics.k_occurrences`.
    ax : matplotlib Axes, default=None
    """
    _require_some(occurrences, "occurrences")
    ax, lines = _axes(ax), []
    for name, values in occurrences.items():
        counts = np.asarray(values)
        if counts.ndim != 1 or not counts.size or counts.dtype.kind not in "iu" or counts.min() < 0:
            raise ValueError(f"occurrences[{name!r}] must be counts, as k_occurrences gives them.")
        times, n_candidates = np.unique(counts, return_counts=True)
        lines += ax.step(times, np.cumsum(n_candidates[::-1])[::-1], where="pre")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(yscale="log", xlabel="Times retrieved", ylabel="Candidates retrieved at least so often")
    ax.grid(alpha=0.3)
    _legend(ax, lines, occurrences)
    return ax


def plot_map_transfer(report: LinearityReport, *, ax: Axes | None = None) -> Axes:
    """Draw the accuracy of x0's map around each anchor against its similarity to the map there.

    This is Figure 3 of Nakashole and Flauger (2018). x0 is the first anchor.

    Parameters
    ----------
    report : LinearityReport
    ax : matplotlib Axes, default=None
    """
    ax = _axes(ax)
    points = np.column_stack([report.map_similarity[0], report.accuracy[0]])
    ax.scatter(points[:, 0], points[:, 1], color=["C1"] + ["C0"] * (len(points) - 1), zorder=3)
    ax.margins(0.15)
    _label(ax, list(zip(report.anchors, points, strict=True)))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Similarity of the anchor's map to x0's", ylabel=f"Precision@{report.k}")
    ax.set_title(f"The map of x0 = {_printable(report.anchors[0])} elsewhere", **_AS_TYPED)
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
    """
    if kind not in _MATRIX_TITLES:
        raise ValueError(f"kind must be one of {tuple(_MATRIX_TITLES)}, got {kind!r}.")
    ax, accuracy = _axes(ax), kind == "accuracy"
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
    places, names = range(len(values)), list(map(_printable, report.anchors))
    ax.set_xticks(places, names, rotation=40, ha="right", rotation_mode="anchor", **_AS_TYPED)
    ax.set_yticks(places, names, **_AS_TYPED)
    ax.set(xlabel="Tested around" if accuracy else "Map of", ylabel="Map of")
    ax.set_title(_MATRIX_TITLES[kind].format(k=report.k))
    return ax


def linearity_figure(report: LinearityReport) -> Figure:
    """Put `plot_map_transfer` and the accuracy and map-similarity matrices side by side.

    The figure needs no display, and pyplot does not know of it: call its ``savefig``.

    Parameters
    ----------
    report : LinearityReport
    """
    side = float(np.clip(2 + 0.4 * len(report.anchors), 4.8, 12))
    figure = Figure(figsize=(3.1 * side, side), layout="constrained")
    transfer, accuracy, similarity = figure.subplots(1, 3)
    plot_map_transfer(report, ax=transfer)
    plot_anchor_matrix(report, "accuracy", ax=accuracy)
    plot_anchor_matrix(report, "map_similarity", ax=similarity)
    return figure


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # Only here, because it chooses a back end.

    return pyplot.subplots(layout="constrained")[1]


def _project(sides: list[Array], n_labelled: int) -> list[Array]:
    """Both sides in the plane that fits their first rows best."""
    width = max(2, *(side.shape[1] for side in sides))
    sides = [np.pad(unit(side), ((0, 0), (0, width - side.shape[1]))) for side in sides]
    with np.errstate(invalid="ignore"):  # Equal words leave no variance to explain.
        plane = PCA(2, svd_solver="full").fit(np.vstack([side[:n_labelled] for side in sides]))
    return [plane.transform(side) for side in sides]


def _printable(word: str) -> str:
    """A word that was not valid UTF-8 holds surrogates, which no font can draw."""
    return word.encode(errors="replace").decode()


def _label(ax: Axes, labels: list[tuple[str, Array]]) -> None:
    """Write each word on that side of its point where it covers least of the others."""
    ax.autoscale_view()
    places = ax.transData.transform([point for _, point in labels]) * 72 / ax.figure.dpi
    centers, reaches = places, np.full(places.shape, 4.0)  # What is taken, in typographic points.
    for (word, point), place in zip(labels, places, strict=True):
        reach = _LABEL_SIZE * np.array([0.3 * len(word), 0.55])
        offsets = _SIDES * (reach + 4.5)
        overlaps = reach + reaches - np.abs((place + offsets)[:, None] - centers)
        offset = offsets[np.maximum(overlaps, 0).prod(axis=2).sum(axis=1).argmin()]
        centers, reaches = np.vstack([centers, place + offset]), np.vstack([reaches, reach])
        ax.annotate(
            _printable(word),
            tuple(point),
            tuple(offset),
            textcoords="offset points",
            ha="center",
            va="center",
            size=_LABEL_SIZE,
            **_AS_TYPED,
        )


def _legend(ax: Axes, handles: Sequence[Any], names: Iterable[str]) -> None:
    # The names go in afterwards, because matplotlib may drop one that begins with "_".
    legend = ax.legend(handles, ["name"] * len(handles))
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=_printable(str(name)), **_AS_TYPED)


def _require_some(named: object, name: str) -> None:
    if not isinstance(named, Mapping) or not named:
        raise ValueError(f"{name} must be a dict with one or more entries, by name for the legend.")
