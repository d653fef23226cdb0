"""The options of ``skcrossmap fit``."""

from argparse import ArgumentParser, BooleanOptionalAction

from .._options import add_dictionary_options, add_shared, add_vector_options

SUMMARY = "learn a map"


def add_options(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.epilog = "With no dictionary and no seed words, rows are paired by id or by position."
    add_shared(parser, "source", "target", "--word-lists")
    add_dictionary_options(parser)
    add_vector_options(parser)
    add = parser.add_argument
    add(
        "--method",
        help="max-margin (the default for words), index (the default for rows without words), "
        "locally-linear, multi-step, cca, orthogonal or least-squares",
    )
    add(
        "--param",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set a parameter, such as alpha=0.5, normalize=unit,center or "
        "self-learning.max_iter=5",
    )
    add("-o", "--output", metavar="FILE", help="save the map, by convention as NAME.npz")
    add("--export", nargs=2, metavar=("SOURCE", "TARGET"), help="write both spaces, mapped")
    add("--no-estimate", action="store_true", help="skip the extra fit that estimates accuracy")
    add_shared(parser, "-k", "--seed", "--jobs", "--json")

    words = parser.add_argument_group("for words")
    add = words.add_argument
    add("--test", metavar="FILE", help="evaluate on this dictionary")
    add(
        "--rerank",
        action=BooleanOptionalAction,
        help="also learn to choose among the nearest words, by spelling and frequency too (the "
        "default with --dictionary, unless --method or --retrieval is given)",
    )
    add("--self-learning", action="store_true", help="grow the pairs from the two spaces")
    add(
        "--seed-words",
        choices=["identical", "numerals", "none"],
        type=str.lower,
        help="do without a dictionary: start from shared spellings, numbers or nothing; this "
        "turns self-learning on, unless the shared spellings are many",
    )
    add("--induced", metavar="FILE", help="write the pairs that self-learning found")
    add_shared(
        words,
        "--retrieval",
        help="rank by the map alone (default without reranking: csls for --test, nn for "
        "the estimate)",
    )
    add_shared(words, "--per-word", "--breakdown", "--device")

    rows = parser.add_argument_group("for rows without words")
    add = rows.add_argument
    add("--source-queries", metavar="FILE", help="typical queries, under the source model")
    add("--target-queries", metavar="FILE", help="and under the target model; either may be alone")
    add("--shared", action="store_true", help="export the shared space, not target coordinates")
    add_shared(rows, "--query-id-column", "--metric")
