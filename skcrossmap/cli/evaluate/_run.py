"""``skcrossmap evaluate``."""

from argparse import Namespace

from ...io import check_outputs
from ...io._spreadsheets import check_spreadsheet_path
from ...migration import evaluate_migration
from ...words._retrievers import NO_MAP
from .._maps import check_files, read_map, read_translator, require_predict
from .._shared import (
    read_dictionary,
    read_rows,
    refuse_options,
    show,
    unmatched_counts,
    without_word_files,
)


def run(args: Namespace) -> None:
    """Score translations against a dictionary or, with none, the search for paired rows."""
    if args.dictionary:
        _evaluate_words(args)
    else:
        _evaluate_rows(args)


def _evaluate_words(args: Namespace) -> None:
    refuse_options(args, ["--metric"], "is for rows without words: translations rank by cosine")
    if args.per_word:
        inputs = args.map, args.source, args.target, args.dictionary, *(args.word_lists or ())
        check_outputs([args.per_word], inputs)
        check_spreadsheet_path(args.per_word)
    dictionary = read_dictionary(args, args.dictionary)
    report = read_translator(args).evaluate(dictionary, args.k)
    if args.per_word:
        report.to_csv(args.per_word)
    data, text = report.to_dict(), str(report)
    if args.breakdown:
        breakdown = report.breakdown(min(args.k))
        data["breakdown"] = breakdown.to_dict()
        text += f"\n\n{breakdown}"
    show(args, data, text, [args.per_word])


def _evaluate_rows(args: Namespace) -> None:
    for_words = "--per-word", "--breakdown", "--retrieval", "--device", "--word-lists"
    refuse_options(args, for_words, "needs --dictionary FILE")
    without_word_files(args, "--dictionary FILE")
    mapper = read_map(args)
    if mapper is not None:
        require_predict(mapper, "Drop --reverse")
    pairs = read_rows(args, "--dictionary FILE")
    check_files(args, mapper, pairs.source, pairs.target)
    report = evaluate_migration(
        mapper or NO_MAP, pairs.source, pairs.target, k=args.k, metric=args.metric
    )
    show(args, report.to_dict() | unmatched_counts(pairs), report)
