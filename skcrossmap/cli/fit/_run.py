"""``skcrossmap fit``."""

from argparse import Namespace

from ..._utils.warnings import warn
from ...io import check_outputs
from .._methods import check_method
from .._shared import refuse_options, require_readable, show, without_word_files
from ._rows import fit_rows
from ._words import fit_words

_FOR_WORDS = ["--self-learning", "--test", "--retrieval", "--device", "--word-lists"]
_FOR_ROWS = ["--source-queries", "--target-queries", "--metric"]


def run(args: Namespace) -> None:
    """Check everything that can be checked early, then fit, write and report."""
    with_words = bool(args.dictionary or args.seed_words)
    if args.dictionary and args.seed_words:
        raise ValueError("give --dictionary or --seed-words, not both.")
    if with_words:
        refuse_options(args, _FOR_ROWS, "is for rows without words")
    else:
        refuse_options(args, _FOR_WORDS, "would need --dictionary FILE or --seed-words")
    if not (args.self_learning or args.seed_words):
        refuse_options(args, ["--induced"], "needs --self-learning")
    if not args.dictionary:
        refuse_options(args, ["--rerank"], "needs --dictionary FILE")
    if not (args.dictionary or args.test):
        without_word_files(args, "--dictionary FILE")
    if not (args.source_queries and args.target_queries):
        refuse_options(args, ["--query-id-column"], "pairs --source-queries with --target-queries")
    if not args.export:
        refuse_options(args, ["--shared"], "needs --export SOURCE TARGET")
    if not args.test:
        refuse_options(args, ["--per-word", "--breakdown"], "needs --test FILE")
    is_local = args.method and check_method(args.method) == "locally-linear"
    if args.jobs is not None and not is_local:  # Version 0.1.0 took it, so it is not refused.
        warn(
            "--jobs does nothing without --method locally-linear. The other methods use every "
            "core, unless OMP_NUM_THREADS sets fewer."
        )

    inputs = [args.source, args.target, args.dictionary, args.test, *(args.word_lists or ())]
    inputs += [args.source_queries, args.target_queries]
    outputs = [args.output, args.induced, args.per_word, *(args.export or ())]
    require_readable(*inputs)
    check_outputs(outputs, inputs)
    result = fit_words(args) if with_words else fit_rows(args)
    text = str(result)
    if not (args.output or args.export):
        text += "\nThe map is not kept: give -o FILE to save it."
    show(args, result.to_dict(), text, outputs)
