"""``skcrossmap transform``."""

from argparse import Namespace
from threading import Lock
from typing import Any

import numpy as np

from ..._sides import check_side
from ..._utils.centers import is_of_other_model
from ..._utils.types import Array
from ...io import check_outputs, load_notes, transform_file
from ...io._atomic import is_stream
from ...io.formats import holds_word_vectors
from .._console import is_standard_output
from .._maps import FITTED_ON, conversion, read_map
from .._shared import refuse_needless_columns, show, vector_options
from .._signatures import CENTERS, MAPPED_SIGNATURES, is_mapped_already

# Training pairs are mostly among the first rows of a file, which is where a wrong side shows.
_CHECKED_ROWS = 20_000


class _SideCheck:
    """Checks the first blocks of a stream, which arrive on several threads."""

    def __init__(self, args: Namespace, mapper: Any) -> None:
        other = "target" if args.side == "source" else "source"
        self._mapper, self._side = mapper, args.side
        self._name, self._remedy = f"The vectors in {args.input}", f"pass --side {other}"
        fitted_sides = (other, args.side) if args.reverse else (args.side, other)
        notes = load_notes(args.map)
        self._signatures = notes.get(MAPPED_SIGNATURES, {}).get(fitted_sides[0], [])
        self._centers = [np.array(notes.get(CENTERS, {}).get(side, [])) for side in fitted_sides]
        self._rows_left = _CHECKED_ROWS
        self._lock = Lock()

    def check(self, rows: Array) -> None:
        with self._lock:
            if self._rows_left > 0:
                if is_mapped_already(rows, self._signatures):
                    raise ValueError(
                        f"{self._name} have been through this map already. Use them as they are, "
                        "or give the raw vectors."
                    )
                proved = check_side(self._mapper, self._side, rows, self._name, self._remedy)
                if not proved and is_of_other_model(rows, *self._centers):
                    raise ValueError(
                        f"{self._name} are far more like the map's other side than like its "
                        f"{self._side} side. Give raw vectors of the {self._side} model, or "
                        f"{self._remedy}."
                    )
                self._rows_left = 0 if proved else self._rows_left - len(rows)


def run(args: Namespace) -> None:
    """Stream the input through one side of the map."""
    if args.predict and args.side == "target":
        raise ValueError("--predict takes source vectors: drop --side target.")
    check_outputs([args.output], [args.map, args.input])
    refuse_needless_columns(args, args.input)
    mapper = read_map(args)
    shared = _writes_shared_space(args)
    convert, side_check = conversion(mapper, args.side, shared), _SideCheck(args, mapper)

    def check_and_convert(rows: Array) -> Array:
        side_check.check(rows)
        return convert(rows)

    options = vector_options(args, args.side)
    try:
        count = transform_file(check_and_convert, args.input, args.output, **options)
    except BrokenPipeError:
        if is_standard_output(args.output):  # Its reader has all that it wants, as `head` does.
            return
        raise
    if not is_stream(args.output):
        text = f"Wrote {count:,} vectors to {args.output}, {_describe(args.side, shared)}."
        show(args, {"n_vectors": count, "output": args.output}, text)


def _writes_shared_space(args: Namespace) -> bool:
    """Words go into the shared space, and other rows into the coordinates of an untouched index.

    The choice is the same for both sides of a map, so that its outputs can be compared.
    """
    if args.predict or args.shared:
        return args.shared
    fitted_on = load_notes(args.map).get(FITTED_ON)
    if fitted_on is not None:
        return fitted_on == "words"
    # The map does not say, so the input decides. A pipe cannot be looked into beforehand.
    return is_stream(args.input) or holds_word_vectors(args.input, args.vector_encoding)


def _describe(side: str, shared: bool) -> str:
    if shared:
        return "in the shared space: compare them with the other side's, transformed too"
    if side == "target":
        return "unchanged: this map brings source vectors to them (see --shared)"
    return "in the target's coordinates: compare them with untouched target vectors"
