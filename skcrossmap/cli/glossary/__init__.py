"""The options of ``skcrossmap glossary``."""

from argparse import ArgumentParser, ArgumentTypeError

from .._options import add_shared, add_translator_options, add_vector_options, count

SUMMARY = "list the translations that are likely to be right, as a spreadsheet"


def add_options(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_translator_options(parser)
    add = parser.add_argument
    add("words", nargs="*", default=[], help="the words to translate")
    add("--input", metavar="FILE", help="or, a file of them, one a line")
    add("--top", type=count, metavar="N", help="or, the N most frequent words (default: 10000)")
    add(
        "--min-confidence",
        type=_probability,
        default=0.5,
        metavar="P",
        help="the least probability of being right (default: 0.5)",
    )
    add("-o", "--output", metavar="FILE", help="a .csv or .tsv file (default: standard output)")
    add_shared(parser, "--encoding", help="of the file of words (default: utf-8)")
    add_vector_options(parser)
    add_shared(parser, "--json")


def _probability(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number from 0 to 1")
