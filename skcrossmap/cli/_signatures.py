"""Recognise a file that has been through a map already, or that is of the other side's model.

``fit`` notes in the saved map the signs of the first numbers that each side's file is mapped to.
Unlike a hash, signs survive rounding, and they do not give the vectors away. It also notes the
direction of each side's mean.
"""

from typing import Any

import numpy as np

from .._utils.centers import center_of
from .._utils.types import Array
from ._maps import FITTED_ON, conversion

# The note that holds, for each side, the signature of each way to map its file.
MAPPED_SIGNATURES = "mapped_signatures"
# The note that holds the `center_of` each side, to this many decimals.
CENTERS, _DECIMALS = "centers", 3

_N_ROWS, _N_COLUMNS = 16, 32
# Rounding flips only the few signs of numbers next to zero, and unrelated vectors differ in half.
_SAME = 0.02
# If a map changes fewer signs than this, its output cannot safely be told from its input.
_DISTINCT = 0.2
# With fewer signs than this, chance could match them all.
_MIN_SIGNS = 64


def map_notes(mapper: Any, fitted_on: str, source: Array, target: Array) -> dict[str, Any]:
    """What ``fit`` saves beside a map of ``"words"`` or of ``"rows"``, for ``transform``."""
    sides = {"source": source, "target": target}
    return {
        FITTED_ON: fitted_on,
        MAPPED_SIGNATURES: _mapped_signatures(mapper, source, target),
        CENTERS: {
            side: center_of(rows).astype(float).round(_DECIMALS).tolist()
            for side, rows in sides.items()
        },
    }


def _mapped_signatures(mapper: Any, source: Array, target: Array) -> dict[str, list[list[str]]]:
    """The signatures of the files that ``transform`` or ``--export`` would make of these."""
    signatures: dict[str, list[list[str]]] = {"source": [], "target": []}
    for side, rows, shared in (
        ("source", source, True),
        ("source", source, False),
        ("target", target, True),
    ):
        first_rows = np.asarray(rows[:_N_ROWS])
        mapped = _signature(conversion(mapper, side, shared)(first_rows))
        if _difference(mapped, _signature(first_rows)) > _DISTINCT:
            signatures[side].append(mapped)
    return signatures


def is_mapped_already(rows: Array, signatures: list[list[str]]) -> bool:
    """Whether ``rows`` begin as one of the mapped files does."""
    given = _signature(rows)
    return any(_difference(given, signature) <= _SAME for signature in signatures)


def _signature(rows: Array) -> list[str]:
    """A string of signs for each of the first rows."""
    return ["".join(np.where(row > 0, "+", "-")) for row in rows[:_N_ROWS, :_N_COLUMNS]]


def _difference(first: list[str], second: list[str]) -> float:
    """The share of signs that differ where both have one, or NaN if those are too few to tell."""
    differs = [
        a != b
        for one, other in zip(first, second, strict=False)
        for a, b in zip(one, other, strict=False)
    ]
    return float(np.mean(differs)) if len(differs) >= _MIN_SIGNS else np.nan
