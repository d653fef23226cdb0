"""The options of ``skcrossmap linearity``."""

from argparse import ArgumentParser, ArgumentTypeError

from .._options import add_dictionary_options, add_shared, add_vector_options, count

SUMMARY = "measure how the best linear map changes between neighbourhoods"


def _count_or_share(text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is neither a whole number nor a share") from None


def add_options(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_shared(parser, "source", "target", "--word-lists")
    add_dictionary_options(parser)
    add_vector_options(parser)
    add = parser.add_argument
    add("--anchors", nargs="+", required=True, metavar="WORD", help="the first is the reference")
    add("--size", type=count, metavar="N", help="dictionary words in a neighbourhood")
    add("--threshold", type=float, metavar="COS", help="or, the least cosine to the anchor")
    add(
        "--test-size",
        type=_count_or_share,
        default=0.2,
        metavar="N",
        help="the words of each neighbourhood to test on: a number, or a share (default: 0.2)",
    )
    add("-k", type=count, default=10, help="the rank at which to measure precision (default: 10)")
    add("--plot", metavar="FILE", help="draw the figures, as .png, .svg or .pdf")
    add_shared(parser, "--seed", "--jobs", "--json")
