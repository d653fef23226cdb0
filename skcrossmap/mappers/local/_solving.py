"""Local maps in closed form, and local maps that owe nothing to the global one."""

from copy import copy
from typing import Any

import numpy as np
from sklearn.base import clone

from ..._utils.hashing import fingerprints
from ..._utils.rows import map_rows, row_dots, unit
from ..._utils.types import Array
from ..._utils.workers import Workers
from ...base import Pairs
from ...metrics._ranks import Pool
from .._holdout import hold_out, sample_rows
from ..closed_form._base import ClosedFormMapper
from ..linear import LinearMapper, Moments, affine
from ._neighborhoods import Blend

_SHRINKAGES = (0.1, 0.4, 1.0, 2.0, 8.0)

Affine = tuple[Array, Array]


def _solve(base: ClosedFormMapper, moments: Moments) -> Affine:
    """The base's own solution for ``moments``, in the coordinates of its fitted target side."""
    maps = copy(base)._solve(moments)
    offset = np.zeros(maps.source.shape[1]) if maps.source_offset is None else maps.source_offset
    if maps.target is None:
        return maps.source, offset
    # Two fits' shared spaces differ by a rotation, which their target sides show.
    left, _, right = np.linalg.svd(maps.target.T @ moments.gram("yy") @ base.target_map_)
    turn = left @ right
    if maps.target_offset is not None:
        offset = offset - maps.target_offset
    return maps.source @ turn, affine(offset, turn, base.target_offset_)


def solve_neighborhood(
    base: ClosedFormMapper,
    normalised: Pairs,
    overall: Moments,
    rows: Array,
    weights: Array,
    shrinkages: tuple[float, ...],
    queries: Array | None = None,
) -> list[Any]:
    """For each shrinkage the local map, or else what it makes of the source rows ``queries``.

    The neighbourhood's pairs are pooled with ``shrinkage`` average pairs for each dimension.
    """
    local = Moments.of(normalised.X[rows], normalised.y[rows], weights)
    results: list[Any] = []
    for shrinkage in shrinkages:
        pooled = local + overall.weighing(shrinkage * normalised.X.shape[1])
        solution = _solve(base, pooled.weighing(overall.weight, overall.count))
        results.append(solution if queries is None else affine(normalised.X[queries], *solution))
    return results


def solve_shrunk(
    base: ClosedFormMapper,
    pairs: Pairs,
    blend: Blend,
    members: dict[int, tuple[Array, Array]],
    shrinkage: float | None,
    workers: Workers,
    rng: np.random.Generator,
) -> dict[int, Affine]:
    """Each anchor's map. With ``shrinkage=None``, held-out pairs choose it, or choose no maps."""
    x, y = map_rows(base._normalize_source, pairs.X), map_rows(base._normalize_target, pairs.y)
    sent = workers.share(Pairs(x, y))
    if shrinkage is None:
        held = hold_out(fingerprints(pairs.X), 0.15, rng)
        if not held.any():
            return {}
        overall = Moments.of(x[~held], y[~held])
        tasks: list[tuple[Any, ...]] = []
        asked, shares = np.flatnonzero(held), []
        for anchor, (rows, weights) in members.items():
            if (kept := ~held[rows]).any():
                shares.append(blend.take(asked).weights_of(anchor))
                task = rows[kept], weights[kept], _SHRINKAGES, asked[shares[-1] > 0]
                tasks.append((base, sent, overall, *task))
        plain = affine(x[held], *_solve(base, overall))
        trials = np.stack([plain] * len(_SHRINKAGES))
        for share, local in zip(shares, workers.map(solve_neighborhood, tasks), strict=True):
            trials[:, share > 0] += share[share > 0, None] * (np.stack(local) - plain[share > 0])
        best = _best_trial(base, pairs, held, [plain, *trials], rng)
        if not best:
            return {}
        shrinkage = _SHRINKAGES[best - 1]
    overall = Moments.of(x, y)
    tasks = [(base, sent, overall, *member, (shrinkage,)) for member in members.values()]
    solved = workers.map(solve_neighborhood, tasks)
    return {anchor: maps[0] for anchor, maps in zip(members, solved, strict=True)}


def _best_trial(
    base: LinearMapper, pairs: Pairs, held: Array, trials: list[Array], rng: np.random.Generator
) -> int:
    """The trial that is clearly closest to the targets, of those that rank about as well."""
    X, y = pairs.X[held], pairs.y[held]
    pool = Pool(sample_rows(pairs.y if pairs.target_space is None else pairs.target_space, rng))
    answers = unit(base._map_target(y))
    cosines = np.array([row_dots(unit(trial), answers) for trial in trials])
    gains = cosines - cosines[0]
    sure = gains.mean(axis=1) - 2 * gains.std(axis=1) / np.sqrt(len(X))
    quality = [np.mean(1 / pool.rank(X, y, trial, base._map_target).best) for trial in trials]
    return int(np.argmax(np.where(np.array(quality) >= 0.99 * quality[0], sure, -1)))


def fit_alone(base: LinearMapper, shared: Pairs, rows: Array, seed: int) -> Affine:
    """A new map from some normalised sources to their mapped targets."""
    local = clone(base)
    settings = {"normalize": None, "one_sided": True, "random_state": seed, "verbose": False}
    local.set_params(**{name: settings[name] for name in settings.keys() & local.get_params()})
    local._fit_inside(Pairs(shared.X[rows], shared.y[rows], None, None, shared.target_space))
    if local.target_map_ is not None:
        return local.to_affine()
    offset = local.source_offset_
    return local.source_map_, np.zeros(local.n_components_) if offset is None else offset


def fit_independent(
    base: LinearMapper,
    pairs: Pairs,
    members: dict[int, Array],
    workers: Workers,
    rng: np.random.Generator,
) -> dict[int, Affine]:
    """Each anchor's map, from its own pairs alone."""
    space = None if pairs.target_space is None else map_rows(base._map_target, pairs.target_space)
    x, y = map_rows(base._normalize_source, pairs.X), map_rows(base._map_target, pairs.y)
    sent = workers.share(Pairs(x, y, None, None, space))
    tasks = [(base, sent, rows, int(rng.integers(2**31 - 1))) for rows in members.values()]
    return dict(zip(members, workers.map(fit_alone, tasks), strict=True))
