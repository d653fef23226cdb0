"""The options of ``skcrossmap evaluate``."""

from argparse import ArgumentParser

from .._options import add_dictionary_options, add_shared, add_vector_options

SUMMARY = "score a map on a dictionary"


def add_options(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.epilog = "Two .npy files with no word lists and no dictionary are paired row by row."
    add_shared(parser, "map", "source", "target")
    add_dictionary_options(parser)
    add_vector_options(parser)
    add_shared(parser, "--retrieval", "-k", "--json")
