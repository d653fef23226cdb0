"""Figures of how well a map retrieves."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ._drawing import add_legend, axes_or_new

_MARKERS = "os^Dv<>"


def plot_precision(reports: Mapping[str, Any], *, ax: Axes | None = None) -> Axes:
    """Draw precision against k, one line for each report.

    Parameters
    ----------
    reports : dict of str to TranslationReport or MigrationReport
        By name. Evaluate with many ranks, such as ``k=range(1, 21)``.
    ax : matplotlib Axes, default=None

    Returns
    -------
    ax : matplotlib Axes
    """
    _require_some(reports, "reports")
    ax, lines = axes_or_new(ax), []
    for report, marker in zip(reports.values(), cycle(_MARKERS)):
        depths, shares = zip(*sorted(report.precision_at.items()), strict=True)
        lines += ax.plot(depths, shares, marker=marker, markersize=4)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="k", ylabel="Precision@k")
    ax.grid(alpha=0.3)
    add_legend(ax, lines, reports)
    return ax


def plot_reliability(
    reports: Mapping[str, Any], n_bins: int = 10, *, ax: Axes | None = None
) -> Axes:
    """Draw accuracy against confidence. An honest confidence lies on the diagonal.

    Parameters
    ----------
    reports : dict of str to TranslationReport
        By name, evaluations of a `Reranker`.
    n_bins : int, default=10
        Each point stands for an equal share of the words, sorted by confidence.
    ax : matplotlib Axes, default=None

    Returns
    -------
    ax : matplotlib Axes
    """
    _require_some(reports, "reports")
    curves = [report.reliability(n_bins) for report in reports.values()]
    ax, lines = axes_or_new(ax), []
    for (confidence, accuracy), marker in zip(curves, cycle(_MARKERS)):
        lines += ax.plot(confidence, accuracy, marker=marker, markersize=4)
    ax.plot([0, 1], [0, 1], color="0.5", linestyle="--", linewidth=0.8, zorder=1)
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Mean confidence", ylabel="Precision@1", aspect="equal")
    ax.grid(alpha=0.3)
    add_legend(ax, lines, reports)
    return ax


def plot_hubness(occurrences: Mapping[str, Any], *, ax: Axes | None = None) -> Axes:
    """Draw how many candidates are retrieved at least so often. A long tail is hubs.

    Parameters
    ----------
    occurrences : dict of str to array-like of shape (n_candidates,)
        By name, the counts of `skcrossmap.metrics.k_occurrences`.
    ax : matplotlib Axes, default=None

    Returns
    -------
    ax : matplotlib Axes
    """
    _require_some(occurrences, "occurrences")
    ax, lines = axes_or_new(ax), []
    for name, values in occurrences.items():
        counts = np.asarray(values)
        if counts.ndim != 1 or not counts.size or counts.dtype.kind not in "iu" or counts.min() < 0:
            raise ValueError(f"occurrences[{name!r}] must be counts, as k_occurrences gives them.")
        times, n_candidates = np.unique(counts, return_counts=True)
        lines += ax.step(times, np.cumsum(n_candidates[::-1])[::-1], where="pre")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(yscale="log", xlabel="Times retrieved", ylabel="Candidates retrieved at least so often")
    ax.grid(alpha=0.3)
    add_legend(ax, lines, occurrences)
    return ax


def _require_some(named: object, name: str) -> None:
    if not isinstance(named, Mapping) or not named:
        raise ValueError(f"{name} must be a dict with one or more entries, by name for the legend.")
