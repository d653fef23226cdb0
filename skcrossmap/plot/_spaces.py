"""A picture of two spaces in one plane."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from sklearn.decomposition import PCA

from .._dictionary import Dictionary
from .._embeddings import Embeddings
from .._unwrap import as_mapper
from .._utils.rows import unit, without_zero_rows
from .._utils.types import Array
from ._drawing import add_legend, axes_or_new, label_points

_BACKGROUND_WORDS = 2000  # Enough to show the outline of a space, and few enough for a small SVG.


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

    Returns
    -------
    ax : matplotlib Axes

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
        np.vstack([space[list(labelled)], without_zero_rows(space.vectors[:_BACKGROUND_WORDS])])
        for space, labelled in zip((source, target), words, strict=True)
    ]
    if mapper is not None:
        view = as_mapper(mapper)
        sides = [view.transform(sides[0]), view.transform_target(sides[1])]
    points = _project(sides, n_pairs)

    ax = axes_or_new(ax)
    ends = np.stack([side[:n_pairs] for side in points], axis=1)
    ax.add_collection(LineCollection(list(ends), colors="0.45", linewidths=0.7, zorder=2))
    handles = []
    for side, color, marker in zip(points, ("C0", "C1"), "os", strict=True):
        x, y = side.T
        ax.scatter(x[n_pairs:], y[n_pairs:], s=4, color=color, alpha=0.15, linewidths=0)
        handles.append(ax.scatter(x[:n_pairs], y[:n_pairs], 26, color, marker=marker, zorder=3))
    ax.margins(0.17, 0.1)
    labels = (dict(zip(*side, strict=False)) for side in zip(words, points, strict=True))
    label_points(ax, [label for side in labels for label in side.items()])
    ax.set(xticks=[], yticks=[], title="Before mapping" if mapper is None else "After mapping")
    add_legend(ax, handles, names)
    return ax


def _project(sides: list[Array], n_labelled: int) -> list[Array]:
    """Both sides in the plane that fits their first rows best."""
    width = max(2, *(side.shape[1] for side in sides))
    sides = [np.pad(unit(side), ((0, 0), (0, width - side.shape[1]))) for side in sides]
    with np.errstate(invalid="ignore"):  # Equal words leave no variance to explain.
        plane = PCA(2, svd_solver="full").fit(np.vstack([side[:n_labelled] for side in sides]))
    return [plane.transform(side) for side in sides]
