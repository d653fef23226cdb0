"""The options of ``skcrossmap translate``."""

from argparse import ArgumentParser

from .._options import add_shared, add_translator_options, add_vector_options, count

SUMMARY = "translate words"


def add_options(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_translator_options(parser)
    add = parser.add_argument
    add("words", nargs="*", default=[], help="by default, one a line from standard input")
    add("-k", type=count, default=5, help="translations for each word (default: 5)")
    add_vector_options(parser, reads_dictionary=False)
    add_shared(parser, "--json")
