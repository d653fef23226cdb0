"""``skcrossmap transform``."""

from argparse import Namespace
from threading import Lock

from ..._utils.types import Array
from ...io import check_outputs, transform_file
from ...io._atomic import is_stream
from .._console import is_standard_output
from .._shared import check_side, read_map, show


def run(args: Namespace) -> None:
    if args.predict and args.side == "target":
        raise ValueError("--predict takes source vectors: drop --side target.")
    check_outputs([args.output], [args.map, args.input])
    mapper = read_map(args)
    method = mapper.transform_target if args.side == "target" else mapper.transform
    method = mapper.predict if args.predict else method
    remedy = f"pass --side {'target' if args.side == 'source' else 'source'}"
    checked, lock = 0, Lock()

    def convert(rows: Array) -> Array:
        nonlocal checked
        with lock:
            if checked < 20_000:
                checked += len(rows)
                check_side(mapper, args.side, rows, args.input, remedy)
        return method(rows).reshape(len(rows), -1)

    try:
        count = transform_file(
            convert, args.input, args.output, encoding=args.vector_encoding, limit=args.limit
        )
    except BrokenPipeError:
        if is_standard_output(args.output):  # Its reader has all that it wants, as `head` does.
            return
        raise
    if not is_stream(args.output):
        text = f"Wrote {count:,} vectors to {args.output}."
        show(args, {"n_vectors": count, "output": args.output}, text)
