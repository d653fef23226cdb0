"""The options of ``skcrossmap evaluate``."""

from argparse import ArgumentParser

from .._options import (
    add_dictionary_options,
    add_shared,
    add_translator_options,
    add_vector_options,
)

SUMMARY = "score a map, or two aligned spaces"


def add_options(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.epilog = "With no dictionary, rows are paired by id, or else by position."
    add_translator_options(parser)
    add_dictionary_options(parser)
    add_vector_options(parser)
    add_shared(parser, "--per-word", "--breakdown", "--metric", "-k", "--json")
