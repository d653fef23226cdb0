"""What all the figures need: axes, and the user's words drawn as plain text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._utils.types import Array

# Options under which matplotlib does not read a word such as "$x$" as a formula.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}

# Control characters other than the line feed, and two code points that XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffe\uffff]")

# Sizes in typographic points. A letter is about 0.6 of the font size wide, and a line 1.1 high.
_FONT_SIZE = 9
_HALF_LETTER_WIDTH = 0.3 * _FONT_SIZE
_HALF_LINE_HEIGHT = 0.55 * _FONT_SIZE
_MARKER_RADIUS = 4.0
_LABEL_DISTANCE = 4.5

# Where a label may stand beside its point, in order of preference.
_DIRECTIONS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def axes_or_new(ax: Axes | None) -> Axes:
    """``ax``, or the axes of a new figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot  # Only here, because it chooses a back end.

    return pyplot.subplots(layout="constrained")[1]


def printable(word: str) -> str:
    """A word as any font and file format can hold it. Draw it with ``**AS_TYPED``.

    Bytes that were not valid UTF-8 become ``?``, and control characters are spelled out.
    """
    text = word.encode(errors="replace").decode()
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def label_points(ax: Axes, labels: list[tuple[str, Array]]) -> None:
    """Write each word on that side of its point where it covers least of the others."""
    ax.autoscale_view()
    places = ax.transData.transform([point for _, point in labels]) * 72 / ax.figure.dpi
    # The boxes that are taken: the markers at first, and then each label too.
    centers, half_sizes = places, np.full(places.shape, _MARKER_RADIUS)
    for (word, point), place in zip(labels, places, strict=True):
        text = printable(word)
        half_size = np.array([_HALF_LETTER_WIDTH * len(text), _HALF_LINE_HEIGHT])
        offsets = _DIRECTIONS * (half_size + _LABEL_DISTANCE)
        overlaps = half_size + half_sizes - np.abs((place + offsets)[:, None] - centers)
        covered_area = np.maximum(overlaps, 0).prod(axis=2).sum(axis=1)
        offset = offsets[covered_area.argmin()]
        centers = np.vstack([centers, place + offset])
        half_sizes = np.vstack([half_sizes, half_size])
        ax.annotate(
            text,
            tuple(point),
            tuple(offset),
            textcoords="offset points",
            ha="center",
            va="center",
            size=_FONT_SIZE,
            **AS_TYPED,
        )


def add_legend(ax: Axes, handles: Sequence[Any], names: Iterable[str]) -> None:
    """Draw a legend whose names stay as they were typed."""
    # The names go in afterwards, because matplotlib may drop one that begins with "_".
    legend = ax.legend(handles, ["name"] * len(handles))
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=printable(str(name)), **AS_TYPED)
