"""The options of ``skcrossmap fit``."""

from argparse import ArgumentParser

from .._options import add_dictionary_options, add_shared, add_vector_options

SUMMARY = "learn a map"


def add_options(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.epilog = "Two .npy files with no word lists and no dictionary are paired row by row."
    add_shared(parser, "source", "target")
    add_dictionary_options(parser)
    add_vector_options(parser)
    add = parser.add_argument
    add(
        "--method",
        type=str.lower,
        help="max-margin (the default), locally-linear, multi-step, cca, orthogonal, or "
        "least-squares (the default for rows without words)",
    )
    add(
        "--param",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set a parameter of the method, such as alpha=0.5 or normalize=unit,center",
    )
    add("-o", "--output", metavar="FILE", help="save the map, by convention as NAME.npz")
    add("--export", nargs=2, metavar=("SOURCE", "TARGET"), help="write both spaces, mapped")
    add("--test", metavar="FILE", help="evaluate on this dictionary")
    add("--no-estimate", action="store_true", help="skip the extra fit that estimates accuracy")
    add("--self-learning", action="store_true", help="grow the pairs from the two spaces")
    add(
        "--seed-words",
        choices=["identical", "numerals", "none"],
        help="self-learning with no dictionary: from shared spellings, numbers or nothing",
    )
    add("--induced", metavar="FILE", help="write the pairs that self-learning found")
    add_shared(parser, "--retrieval", "-k", "--seed", "--jobs", "--json")
