"""``skcrossmap fit`` on rows without words, such as documents under two embedding models."""

from argparse import Namespace
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from ..._utils.random import make_rng
from ..._utils.types import Array
from ..._utils.warnings import silenced
from ...io import PairedVectors, all_or_nothing, load_vectors, save_mapper, transform_file
from ...io.formats import check_vector_output
from ...mappers._holdout import hold_out, sample_rows
from ...migration import MigrationReport, evaluate_migration
from .._maps import conversion
from .._methods import build_mapper, check_method
from .._shared import read_query_pairs, read_rows, refuse_options, unmatched_counts, vector_options
from .._signatures import map_notes
from ._result import HELD_OUT_SHARE, MAX_HELD_OUT, MIN_HELD_OUT, FitResult

# The estimate's fit copies its pairs out of the files, so it takes only this many: the larger of
# the two limits. By then a linear map's excess error, about dimensions / pairs, is a tenth at most.
_TRIAL_PAIRS = 20_000
_TRIAL_PAIRS_PER_DIMENSION = 10


def fit_rows(args: Namespace) -> FitResult:
    """Fit on the paired rows of the two files, write the outputs, and estimate the accuracy."""
    method = check_method(args.method or "index")
    mapper = build_mapper(method, args.param, False, args.seed, args.jobs)
    if args.metric and "metric" in mapper.get_params():
        mapper.set_params(metric=args.metric)
    if not has_fit_parameter(mapper, "source_queries"):
        refuse_options(args, ["--source-queries", "--target-queries"], "needs --method index")
    for path in args.export or ():
        check_vector_output(path)
    remedy = "--dictionary FILE, or --seed-words to do without one"
    pairs = read_rows(args, remedy, args.source_queries, args.target_queries)
    if pairs.ids is None:
        for path in args.export or ():
            check_vector_output(path, with_words=False)
    queries = _read_queries(args)

    start = perf_counter()
    mapper.fit(pairs.source, pairs.target, **queries)
    result = FitResult(method, len(pairs.source), perf_counter() - start)
    result.details = unmatched_counts(pairs)
    result.describe(mapper)
    with all_or_nothing():
        _write(args, mapper, pairs)
    if not args.no_estimate:
        result.report = _estimate(args, mapper, pairs, queries)
    return result


def _read_queries(args: Namespace) -> dict[str, Array]:
    """The arguments of ``fit`` that hold typical queries."""
    if args.source_queries and args.target_queries:
        pairs = read_query_pairs(args, args.source_queries, args.target_queries)
        return {"source_queries": pairs.source, "target_queries": pairs.target}
    for side, path in ("source", args.source_queries), ("target", args.target_queries):
        if path:
            options = vector_options(args, side)
            del options["id_column"]  # Queries of one side are paired with nothing.
            return {f"{side}_queries": load_vectors(path, **options)}
    return {}


def _write(args: Namespace, mapper: Any, pairs: PairedVectors) -> None:
    if args.output:
        notes = map_notes(mapper, "rows", pairs.source, pairs.target)
        save_mapper(mapper, args.output, notes=notes)
    if args.export:
        for side, output in zip(["source", "target"], args.export, strict=True):
            convert = conversion(mapper, side, args.shared)
            transform_file(convert, getattr(args, side), output, **vector_options(args, side))


def _estimate(
    args: Namespace, mapper: Any, pairs: PairedVectors, queries: dict[str, Array]
) -> MigrationReport | None:
    """Fit again without some rows, and search all the targets with those."""
    X, y, rng = pairs.source, pairs.target, make_rng(args.seed)
    held_out = hold_out(X, HELD_OUT_SHARE, rng, MAX_HELD_OUT)
    if np.count_nonzero(held_out) < MIN_HELD_OUT:
        return None
    most = max(_TRIAL_PAIRS, _TRIAL_PAIRS_PER_DIMENSION * max(X.shape[1], y.shape[1]))
    kept = sample_rows(np.flatnonzero(~held_out), rng, most)
    with silenced():  # Its warnings would only echo those of the real fit.
        trial = clone(mapper).fit(X[kept], y[kept], **queries)
    return evaluate_migration(trial, X, y, np.flatnonzero(held_out), args.k, metric=args.metric)
