"""``skcrossmap translate``."""

import sys
from argparse import Namespace
from collections.abc import Iterable

from .._maps import read_translator
from .._shared import show


def run(args: Namespace) -> int:
    """Print the translations. The status is 1 if words were given and none has a vector."""
    translator = read_translator(args)
    n_asked = n_known = 0
    for words in _batches(args):
        results = list(zip(words, translator.translate(words, args.k), strict=True))
        n_asked += len(words)
        n_known += len([word for word, found in results if found])
        data = [
            {"word": word, "translations": [{"word": w, "score": score} for w, score in found]}
            for word, found in results
        ]
        lines = [f"{word}\t{w}\t{score:.4f}" for word, found in results for w, score in found]
        if lines or args.json:
            show(args, data, "\n".join(lines))
    return 1 if n_asked and not n_known else 0


def _batches(args: Namespace) -> Iterable[list[str]]:
    """All the words at once, or each line as it is typed."""
    if args.words:
        return [args.words]
    if sys.stdin is None:
        raise ValueError("give the words to translate: standard input is closed.")
    words = filter(None, (line.strip(" \t\r\n\ufeff") for line in sys.stdin))
    return ([word] for word in words) if sys.stdin.isatty() else [list(words)]
