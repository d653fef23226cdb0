"""``skcrossmap evaluate``."""

from argparse import Namespace
from typing import Any

from ...migration import evaluate_migration
from ...translator import Translator
from .._shared import check_order, read_dictionary, read_map, read_rows, read_spaces, show


def run(args: Namespace) -> None:
    mapper = read_map(args)
    report: Any
    if args.dictionary:
        dictionary = read_dictionary(args, args.dictionary)
        source, target = read_spaces(args)
        check_order(args, mapper, source.vectors, target.vectors)
        translator = Translator(mapper, source, target, args.retrieval or "csls")
        report = translator.evaluate(dictionary, args.k)
    else:
        X, y = read_rows(args)
        check_order(args, mapper, X, y)
        report = evaluate_migration(mapper, X, y, k=args.k)
    show(args, report.to_dict(), report)
