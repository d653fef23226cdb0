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
    add("--predict", action="store_true", help="write estimates of raw target vectors instead")
    add_vector_options(parser, reads_dictionary=False)
    add_shared(parser, "--json")
