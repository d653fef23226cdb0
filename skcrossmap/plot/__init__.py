"""Figures. Each ``plot_`` function draws on ``ax``, or on a new figure, and returns the axes."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError(
        "Figures need matplotlib, which comes with the `plot` extra: run "
        '`pip install ".[plot]"` in the project\'s folder, or `pip install matplotlib`.'
    ) from error

from ._linearity import (
    linearity_figure,
    plot_anchor_matrix,
    plot_map_transfer,
    plot_similarity_trend,
)
from ._retrieval import plot_hubness, plot_precision, plot_reliability
from ._spaces import plot_spaces

__all__ = [
    "linearity_figure",
    "plot_anchor_matrix",
    "plot_hubness",
    "plot_map_transfer",
    "plot_precision",
    "plot_reliability",
    "plot_similarity_trend",
    "plot_spaces",
]
