"""The options of ``skcrossmap transform``."""

from argparse import ArgumentParser

from .._options import add_shared, add_vector_options

SUMMARY = "map a file of vectors, as a stream"


def add_options(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_shared(parser, "map")
    add = parser.add_argument
    add("input", help="the vectors to map")
    add("output", help="the file to write, in the format that its suffix names")
    add("--side", choices=["source", "target"], default="source", help="that the input is from")
    space = parser.add_mutually_exclusive_group().add_argument
    space(
        "--predict",
        action="store_true",
        help="write estimates of raw target vectors (the default for a map of rows without words)",
    )
    space(
        "--shared",
        action="store_true",
        help="write vectors in the space that the two sides share (the default for words)",
    )
    add_vector_options(parser, reads_dictionary=False)
    add_shared(parser, "--reverse", "--json")
