"""``skcrossmap translate``."""

import sys
from argparse import Namespace
from collections.abc import Iterable

from ...translator import Translator
from .._shared import check_order, read_map, read_spaces, show


def _batches(args: Namespace) -> Iterable[list[str]]:
    """All the words at once, or each line as it is typed."""
    if args.words:
        return [args.words]
    words = filter(None, (line.strip(" \t\r\n\ufeff") for line in sys.stdin))
    return ([word] for word in words) if sys.stdin.isatty() else [list(words)]


def run(args: Namespace) -> int:
    mapper = read_map(args)
    source, target = read_spaces(args)
    check_order(args, mapper, source.vectors, target.vectors)
    translator = Translator(mapper, source, target, args.retrieval or "csls")
    known = []
    for words in _batches(args):
        results = list(zip(words, translator.translate(words, args.k), strict=True))
        known += [bool(found) for _, found in results]
        data = [
            {"word": word, "translations": [{"word": w, "score": score} for w, score in found]}
            for word, found in results
        ]
        lines = [f"{word}\t{w}\t{score:.4f}" for word, found in results for w, score in found]
        if lines or args.json:
            show(args, data, "\n".join(lines))
    return int(bool(known) and not any(known))
