"""``skcrossmap fit``."""

import warnings
from argparse import Namespace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone

from ..._dictionary import Dictionary
from ..._embeddings import Embeddings
from ..._utils.hashing import distinct_rows
from ...io import check_outputs, save_dictionary, save_embeddings, save_mapper, transform_file
from ...io.formats import check_vector_output
from ...migration import evaluate_migration
from ...translator import Translator
from .._methods import build_mapper
from .._shared import read_dictionary, read_rows, read_spaces, require_readable, show

_FEWEST_FOR_ESTIMATE = 50  # distinct sources
_MOST_HELD_OUT = 1000


def run(args: Namespace) -> None:
    with_words = bool(args.dictionary or args.seed_words)
    args.self_learning |= bool(args.seed_words)
    if args.dictionary and args.seed_words:
        raise ValueError("give --dictionary or --seed-words, not both.")
    if args.induced and not args.self_learning:
        raise ValueError("--induced needs --self-learning.")
    if (args.self_learning or args.test) and not with_words:
        raise ValueError("--self-learning and --test need --dictionary FILE or --seed-words.")
    inputs = [args.source, args.target, args.dictionary, args.test]
    require_readable(*inputs)
    check_outputs([args.output, args.induced, *(args.export or ())], inputs)
    for path in args.export or ():
        check_vector_output(path, with_words)
    method = args.method or ("max-margin" if with_words else "least-squares")
    mapper = build_mapper(method, args.param, args.self_learning, args.seed, args.jobs)

    n_pairs, seconds, report = (_fit_words if with_words else _fit_rows)(args, mapper)
    name = f"self-learning {method}" if args.self_learning else method
    data = {"method": name, "n_pairs": n_pairs, "fit_seconds": seconds}
    text = f"Fitted {name} on {n_pairs:,} pairs in {seconds:.1f} s."
    if report is not None:
        data |= {"evaluated_on": "test" if args.test else "held-out", **report.to_dict()}
        title = f"On {args.test}" if args.test else "Estimate, from a fit without some of the pairs"
        text += f"\n{title}:\n{report}"
    show(args, data, text)


def _fit_and_save(args: Namespace, mapper: Any, fit: Any) -> float:
    start = perf_counter()
    fit()
    seconds = perf_counter() - start
    if args.output:
        save_mapper(mapper, args.output)
    return seconds


def _trial_fit(mapper: Any, X: Any, y: Any, **spaces: Any) -> Any:
    """A second fit, whose complaints would only echo those about the real one."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return clone(mapper).fit(X, y, **spaces)


def _n_held_out(args: Namespace, n_distinct: int) -> int:
    wanted = not args.no_estimate and n_distinct >= _FEWEST_FOR_ESTIMATE
    return min(n_distinct // 5, _MOST_HELD_OUT) if wanted else 0


def _fit_words(args: Namespace, mapper: Any) -> tuple[int, float, Any]:
    train, test = (path and read_dictionary(args, path) for path in (args.dictionary, args.test))
    source, target = read_spaces(args)
    spaces = {"source_space": source, "target_space": target}
    if test:
        test.check_coverage(source, target)
    if args.seed_words == "none":
        n_pairs, fit = 0, partial(mapper.fit_unpaired, source, target)
    else:
        X, y = (train or _seed_words(args, source, target)).vectors(source, target)
        n_pairs, fit = len(X), partial(mapper.fit, X, y, **spaces)
    seconds = _fit_and_save(args, mapper, fit)
    if args.induced:
        found = [(source.words[i], target.words[j]) for i, j in mapper.induced_pairs_]
        save_dictionary(Dictionary(found), args.induced, mapper.induced_scores_)
    if args.export:
        save_embeddings(source, args.export[0], transform=mapper.transform)
        save_embeddings(target, args.export[1], transform=mapper.transform_target)

    if test:
        translator = Translator(mapper, source, target, args.retrieval or "csls")
        return n_pairs, seconds, translator.evaluate(test, args.k)
    held_out = _n_held_out(args, len(set(train.groups(source, target)))) if train else 0
    if not held_out:
        return n_pairs, seconds, None
    rows = zip(*train.indices(source, target), strict=True)
    covered = Dictionary((source.words[i], target.words[j]) for i, j in rows)
    kept, held = covered.split(held_out, args.seed)
    trial = _trial_fit(mapper, *kept.vectors(source, target), **spaces)
    translator = Translator(trial, source, target, args.retrieval or "nn")
    return n_pairs, seconds, translator.evaluate(held, args.k)


def _seed_words(args: Namespace, source: Embeddings, target: Embeddings) -> Dictionary:
    seeds = getattr(Dictionary, f"from_{args.seed_words}")(source, target)
    if not seeds:
        raise ValueError(
            f"--seed-words {args.seed_words} finds no word that {args.source} and {args.target} "
            "share. Give --dictionary FILE, or try --seed-words none."
        )
    return seeds


def _fit_rows(args: Namespace, mapper: Any) -> tuple[int, float, Any]:
    X, y = read_rows(args)
    seconds = _fit_and_save(args, mapper, partial(mapper.fit, X, y))
    if args.export:
        transform_file(mapper.transform, args.source, args.export[0], limit=args.limit)
        transform_file(mapper.transform_target, args.target, args.export[1], limit=args.limit)
    first, label = distinct_rows(X)
    held_out = _n_held_out(args, len(first))
    if not held_out:
        return len(X), seconds, None
    held = np.random.default_rng(args.seed).permutation(len(first))[label] < held_out
    trial = _trial_fit(mapper, X[~held], y[~held])
    return len(X), seconds, evaluate_migration(trial, X, y, np.flatnonzero(held), args.k)
