"""``skcrossmap fit`` on two vocabularies, with a dictionary or with seed words."""

from argparse import Namespace
from contextlib import suppress
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone

from ..._dictionary import Dictionary
from ..._embeddings import Embeddings
from ..._utils.text import counted
from ..._utils.warnings import silenced, warn
from ...io import all_or_nothing, save_dictionary, save_embeddings, save_mapper
from ...io._dictionaries import can_be_saved
from ...io._spreadsheets import check_spreadsheet_path
from ...io.formats import check_vector_output
from ...search import Index
from ...translator import TranslationReport, Translator
from ...words._report import RERANKED
from ...words._reranker import Reranker
from .._maps import conversion
from .._methods import build_mapper, check_method
from .._shared import read_dictionary, read_spaces
from .._signatures import map_notes
from ._result import HELD_OUT_SHARE, MAX_HELD_OUT, MIN_HELD_OUT, FitResult
from ._shared_space import AppliedMap, map_in_place

# With ten pairs for each dimension, a map is well determined if the pairs are right, as the shared
# words of two periods or domains of one language are. A rule of thumb, not a tuned value.
_PLENTY_PER_DIMENSION = 10


def fit_words(args: Namespace) -> FitResult:
    """Fit on word pairs, write the outputs, and test or estimate the accuracy."""
    method = check_method(args.method or "max-margin")
    self_learning = bool(args.self_learning or args.seed_words)
    mapper = build_mapper(
        method, args.param, self_learning, args.seed, args.jobs, rerank=_reranks(args)
    )
    _check_early(args)
    train = read_dictionary(args, args.dictionary) if args.dictionary else None
    test = read_dictionary(args, args.test) if args.test else None
    source, target = read_spaces(args)
    if test:
        test.check_coverage(source, target)
    seeds = train or _seed_words(args, source, target)
    if seeds and _seeds_suffice(args, seeds, source):
        with suppress(ValueError):  # A --param that only self-learning has asks for it too.
            mapper = build_mapper(method, args.param, False, args.seed, args.jobs)
            self_learning = False

    start = perf_counter()
    n_pairs = _fit(mapper, seeds, source, target)
    seconds = perf_counter() - start
    if isinstance(mapper, Reranker) and not mapper.reranks_:
        mapper = mapper.mapper_
    name = f"self-learning {method}" if self_learning else method
    result = FitResult(name, n_pairs, seconds, test_path=args.test)
    result.reranked = isinstance(mapper, Reranker)
    result.describe(mapper)
    if args.seed_words and not self_learning:
        result.notes.append("Between two languages, --self-learning usually does better.")
    with all_or_nothing():
        if args.output:
            notes = map_notes(mapper, "words", source.vectors, target.vectors)
            save_mapper(mapper, args.output, notes=notes)
        if args.induced:
            _write_induced(args.induced, mapper, source, target)
        if test and not result.reranked:  # Nothing needs the raw vectors any more.
            map_in_place(mapper, source, target)
            _export(args, None, source, target)
            mapper = AppliedMap(seeds, source, target)
        else:
            _export(args, mapper, source, target)
        if test:
            _test(args, mapper, test, source, target, result)
    if train and not test and not args.no_estimate:
        result.report = _estimate(args, mapper, train, source, target)
    return result


def _check_early(args: Namespace) -> None:
    """Refuse now what would otherwise fail only after the fit."""
    for path in args.export or ():
        check_vector_output(path, with_words=True)
    for path in filter(None, [args.induced, args.per_word]):
        check_spreadsheet_path(path)
    if args.device:
        Index([[1.0]], args.device).search([[1.0]], 1)


def _reranks(args: Namespace) -> bool:
    """Whether to fit a reranker. Naming a method or a rule asks for that map's own figure."""
    if args.rerank is not None:
        return args.rerank
    is_used = args.output or args.test or not args.no_estimate  # An export holds only the map.
    return bool(args.dictionary and is_used and not args.method and not args.retrieval)


def _seed_words(args: Namespace, source: Embeddings, target: Embeddings) -> Dictionary | None:
    """The pairs that ``--seed-words`` chooses, or None for no seeds at all."""
    if args.seed_words == "none":
        return None
    if args.seed_words == "identical":
        seeds = Dictionary.from_identical(source, target)
    else:
        seeds = Dictionary.from_numerals(source, target)
    if not seeds:
        raise ValueError(
            f"--seed-words {args.seed_words} finds no word that {args.source} and {args.target} "
            "share. Give --dictionary FILE, or try --seed-words none."
        )
    return seeds


def _seeds_suffice(args: Namespace, seeds: Dictionary, source: Embeddings) -> bool:
    """Whether identical spellings are so many that self-learning is left to its own flag."""
    if args.seed_words != "identical" or args.self_learning or args.induced:
        return False
    return len(seeds) >= _PLENTY_PER_DIMENSION * source.vectors.shape[1]


def _fit(mapper: Any, pairs: Dictionary | None, source: Embeddings, target: Embeddings) -> int:
    """Fit in place, and return the number of pairs that had vectors."""
    if pairs is None:
        mapper.fit_unpaired(source, target)
        return 0
    if isinstance(mapper, Reranker):
        mapper.fit(pairs, source, target)
        return len(pairs.indices(source, target)[0])
    X, y = pairs.vectors(source, target)
    mapper.fit(X, y, source_space=source, target_space=target)
    return len(X)


def _test(
    args: Namespace,
    mapper: Any,
    test: Dictionary,
    source: Embeddings,
    target: Embeddings,
    result: FitResult,
) -> None:
    translator = Translator(mapper, source, target, args.retrieval, device=args.device)
    result.report = report = translator.evaluate(test, args.k)
    if args.breakdown:
        result.breakdown = report.breakdown(min(args.k))
    if args.per_word:
        report.to_csv(args.per_word)


def _export(args: Namespace, mapper: Any, source: Embeddings, target: Embeddings) -> None:
    """Write both spaces through the map, or as they are if there is none."""
    if args.export:
        for side, space, path in zip(
            ["source", "target"], [source, target], args.export, strict=True
        ):
            transform = conversion(mapper, side, shared=True) if mapper else None
            save_embeddings(space, path, transform=transform)


def _write_induced(path: str, mapper: Any, source: Embeddings, target: Embeddings) -> None:
    """Write the pairs that self-learning found. One odd word must not cost the whole fit."""
    pairs, scores = [], []
    for (i, j), score in zip(mapper.induced_pairs_, mapper.induced_scores_, strict=True):
        if can_be_saved(source.words[i]) and can_be_saved(target.words[j]):
            pairs.append((source.words[i], target.words[j]))
            scores.append(score)
    if n_left_out := len(mapper.induced_pairs_) - len(pairs):
        warn(f"{path}: left out {counted(n_left_out, 'pair')} with a word that it cannot hold.")
    save_dictionary(Dictionary(pairs), path, scores)


def _estimate(
    args: Namespace, mapper: Any, train: Dictionary, source: Embeddings, target: Embeddings
) -> TranslationReport | None:
    """Fit again without some of the source words, and translate those."""
    if isinstance(mapper, Reranker):
        if not args.retrieval:  # It has made such fits already.
            return _held_out_report(mapper, args.k)
        mapper = mapper.mapper_
    n_words = len(set(train.groups(source, target)))
    n_held_out = min(int(HELD_OUT_SHARE * n_words), MAX_HELD_OUT)
    if n_held_out < MIN_HELD_OUT:
        return None
    rows = zip(*train.indices(source, target), strict=True)
    covered = Dictionary((source.words[i], target.words[j]) for i, j in rows)
    kept, held_out = covered.split(n_held_out, args.seed)
    trial = clone(mapper)
    with silenced():  # Its warnings would only echo those of the real fit.
        _fit(trial, kept, source, target)
    translator = Translator(trial, source, target, args.retrieval or "nn", device=args.device)
    return translator.evaluate(held_out, args.k)


def _held_out_report(reranker: Any, depths: list[int]) -> TranslationReport:
    """The accuracy on the words that a reranker held out of its own fits."""
    ranks = reranker.held_out_ranks_
    return TranslationReport(
        precision_at={k: float(np.mean(ranks <= k)) for k in sorted(depths)},
        mrr=float(np.mean(np.where(ranks <= max(depths), 1 / ranks, 0))),
        coverage=1.0,  # Only words with vectors are held out.
        n_words=len(ranks),
        uncovered=[],
        retrieval=RERANKED,
    )
