"""The fields of the four closed forms, and the sums with which ``partial_fit`` goes on."""

from typing import Any

import numpy as np

from ..._utils.types import Array
from ...mappers import CCAMapper, LeastSquaresMapper, MultiStepMapper, OrthogonalMapper
from ...mappers._repeats import SKETCH_WIDTH, PairCensus
from ...mappers.closed_form import RunningSums
from ...mappers.linear import Moments, SideMoments
from ._linear import linear_from_format_1, read_linear, write_linear
from ._schema import Fields, Record, Schema


def _write(mapper: Any) -> Record:
    fields = write_linear(mapper)
    if isinstance(mapper, LeastSquaresMapper):
        fields["alpha"] = mapper.alpha_
    if isinstance(mapper, CCAMapper | MultiStepMapper):
        fields["correlations"] = mapper.canonical_correlations_
    # The sums are several times the size of the map, and only a fit in batches needs them.
    fields["n_batches"] = mapper.n_batches_
    fields["sums"] = _write_sums(mapper.sums_) if mapper.n_batches_ else None
    return fields


def _read(mapper: Any, fields: Fields) -> None:
    read_linear(mapper, fields)
    if isinstance(mapper, LeastSquaresMapper):
        mapper.alpha_ = fields.number("alpha")
    if isinstance(mapper, CCAMapper | MultiStepMapper):
        mapper.canonical_correlations_ = fields.array("correlations", mapper.n_components_)
    mapper.n_batches_ = fields.get("n_batches", int)
    mapper.sums_ = _read_sums(fields.group("sums"), mapper) if mapper.n_batches_ else None


def _write_sums(sums: RunningSums) -> Record:
    return {
        "normalized": _write_moments(sums.moments),
        "raw": None if sums.raw_moments is None else _write_moments(sums.raw_moments),
        "source_sketches": sums.census.source_sketches,
        "target_sketches": sums.census.target_sketches,
        "max_sketches": sums.census.max_sketches,
        "source_space_given": sums.centered_on_space[0],
        "target_space_given": sums.centered_on_space[1],
    }


def _read_sums(fields: Fields, mapper: Any) -> RunningSums:
    widths = mapper.n_features_in_, mapper.n_target_features_
    sketches = fields.array("source_sketches", None, SKETCH_WIDTH)
    return RunningSums(
        _read_moments(fields.group("normalized"), *widths),
        None if fields.get("raw") is None else _read_moments(fields.group("raw"), *widths),
        PairCensus(
            mapper.pair_fingerprints_,
            sketches,
            fields.array("target_sketches", *sketches.shape),
            fields.get("max_sketches", int),
        ),
        (fields.get("source_space_given", bool), fields.get("target_space_given", bool)),
    )


def _write_moments(moments: Moments) -> Record:
    return {
        "weight": moments.weight,
        "precision": max(moments.source.eps, moments.target.eps),
        "source_mean": moments.source.mean,
        "source_scatter": moments.source.scatter,
        "target_mean": moments.target.mean,
        "target_scatter": moments.target.scatter,
        "cross_scatter": moments.cross_scatter,
    }


def _read_moments(fields: Fields, n_source: int, n_target: int) -> Moments:
    def read_side(side: str, width: int) -> SideMoments:
        is_diagonal = fields.get(f"{side}_scatter", np.ndarray).ndim == 1
        scatter = fields.array(f"{side}_scatter", *((width,) if is_diagonal else (width, width)))
        mean = fields.array(f"{side}_mean", width)
        return SideMoments(fields.number("weight"), mean, scatter, fields.number("precision"))

    cross = fields.array("cross_scatter", n_source, n_target)
    return Moments(read_side("source", n_source), read_side("target", n_target), cross)


def _from_format_1(parameters: Record, state: Fields) -> tuple[Record, Record]:
    fields = linear_from_format_1(state)
    if state.has("alpha_"):
        fields["alpha"] = state.get("alpha_")
    if state.has("canonical_correlations_"):
        fields["correlations"] = state.get("canonical_correlations_")
    # Format 1 always held the sums, so its maps count as fitted in batches.
    return parameters, fields | {"n_batches": 1, "sums": _sums_from_format_1(state)}


def _sums_from_format_1(state: Fields) -> Record:
    """Format 1 called the normalised sides "x" and "y", and the raw target "r"."""
    moments = state.group("moments_")
    means, scatters = moments.group("mean"), moments.group("scatter")
    normalized = {
        "weight": moments.get("weight"),
        "precision": moments.get("eps"),
        "source_mean": means.get("x"),
        "source_scatter": scatters.get("xx"),
        "target_mean": means.get("y"),
        "target_scatter": scatters.get("yy"),
        "cross_scatter": scatters.get("xy"),
    }
    raw = None
    if means.has("r"):
        # It has no products with the raw target. Like its predict, take that to be the
        # normalised target, scaled to the same variance.
        normalized_energy = _trace(scatters.get("yy"))
        scale = np.sqrt(_trace(scatters.get("rr")) / normalized_energy) if normalized_energy else 1
        raw = normalized | {
            "target_mean": means.get("r"),
            "target_scatter": scatters.get("rr"),
            "cross_scatter": scale * scatters.get("xy"),
        }
    # It kept the mean of a final "center" step here only if that came from a whole space.
    fixed, n_centers = state.group("fixed_means_"), state.get("steps_", list).count("center")
    return {
        "normalized": normalized,
        "raw": raw,
        "source_sketches": np.empty((0, SKETCH_WIDTH)),
        "target_sketches": np.empty((0, SKETCH_WIDTH)),
        "max_sketches": 0,
        "source_space_given": len(fixed.get("x")) == n_centers,
        "target_space_given": len(fixed.get("y")) == n_centers,
    }


def _trace(scatter: Array) -> float:
    return max(float(scatter.sum() if scatter.ndim == 1 else scatter.trace()), 0.0)


SCHEMAS = [
    Schema(cls, _write, _read, _from_format_1)
    for cls in (OrthogonalMapper, LeastSquaresMapper, CCAMapper, MultiStepMapper)
]
