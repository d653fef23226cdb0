"""The fields of the two estimators that serve a change of embedding model."""

from ...mappers import IndexMapper
from ...migration import ResultMerger
from ...migration._scores import ScoreMoments
from ._mapper import read_mapper, write_mapper
from ._schema import Fields, Record, Schema


def _check_metric(estimator: IndexMapper | ResultMerger) -> None:
    """A file holds the metric once, as a parameter, so that must be the one of the fit."""
    if estimator.metric != estimator.metric_:
        raise ValueError(
            f"This {type(estimator).__name__} was fitted with metric={estimator.metric_!r}, but "
            f"now has metric={estimator.metric!r}. Fit it again, or set the metric back."
        )


def _write_mapper(mapper: IndexMapper) -> Record:
    _check_metric(mapper)
    return write_mapper(mapper) | {"held_out_r2": mapper.held_out_r2_} | mapper.solution_


def _read_mapper(mapper: IndexMapper, fields: Fields) -> None:
    read_mapper(mapper, fields)
    mapper.metric_ = mapper.metric
    n_source, n_target = mapper.n_features_in_, mapper.n_target_features_
    mapper.held_out_r2_ = fields.number("held_out_r2")
    mapper.solution_ = {
        "matrix": fields.array("matrix", n_source, n_target),
        "source_mean": fields.array("source_mean", n_source),
        "target_mean": fields.array("target_mean", n_target),
        "radius": fields.array("radius"),
        "stretch": fields.array("stretch"),
        "exactness": fields.array("exactness"),
        "source_scale": fields.array("source_scale"),
        "length_coef": fields.array("length_coef", 3),
    }


def _write_merger(merger: ResultMerger) -> Record:
    _check_metric(merger)
    return {
        "old": _write_model(merger.n_old_features_, merger.old_moments_),
        "new": _write_model(merger.n_new_features_, merger.new_moments_),
        "n_queries": merger.n_queries_,
        "quantiles": merger.quantiles_,
    }


def _read_merger(merger: ResultMerger, fields: Fields) -> None:
    merger.metric_ = merger.metric
    merger.n_old_features_, merger.old_moments_ = _read_model(fields.group("old"))
    merger.n_new_features_, merger.new_moments_ = _read_model(fields.group("new"))
    merger.n_queries_ = fields.get("n_queries", int)
    merger.quantiles_ = fields.array("quantiles", None, 3)


def _write_model(width: int, moments: ScoreMoments) -> Record:
    mean, axes, other_variances = moments
    return {"width": width, "mean": mean, "axes": axes, "other_variances": other_variances}


def _read_model(fields: Fields) -> tuple[int, ScoreMoments]:
    mean = fields.array("mean", None)
    axes = fields.array("axes", None, len(mean))
    other_variances = fields.array("other_variances", len(mean))
    return fields.get("width", int), ScoreMoments(mean, axes, other_variances)


SCHEMAS = [
    Schema(IndexMapper, _write_mapper, _read_mapper),
    Schema(ResultMerger, _write_merger, _read_merger),
]
