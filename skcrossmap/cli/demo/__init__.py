"""The options of ``skcrossmap demo``."""

from argparse import ArgumentParser

from .._options import add_shared

SUMMARY = "compare the mappers on the bundled English-German sample"


def add_options(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_shared(parser, "--json")
