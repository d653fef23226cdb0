"""``skcrossmap fit``."""

from argparse import Namespace

from ...io import check_outputs
from .._shared import refuse_options, require_readable, show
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
        refuse_options(args, ["--columns"], "needs --dictionary FILE")
    if not args.export:
        refuse_options(args, ["--shared"], "needs --export SOURCE TARGET")
    if not args.test:
        refuse_options(args, ["--per-word", "--breakdown"], "needs --test FILE")

    inputs = [args.source, args.target, args.dictionary, args.test, *(args.word_lists or ())]
    inputs += [args.source_queries, args.target_queries]
    outputs = [args.output, args.induced, args.per_word, *(args.export or ())]
    require_readable(*inputs)
    check_outputs(outputs, inputs)
    result = fit_words(args) if with_words else fit_rows(args)
    show(args, result.to_dict(), result, outputs)
