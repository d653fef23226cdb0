"""The fields that every saved linear mapper has."""

from typing import Any

import numpy as np

from ..._utils.types import Array
from ...mappers.linear import Prediction
from ...preprocessing import VectorNormalizer, parse_steps
from ._mapper import mapper_from_format_1, read_mapper, write_mapper
from ._schema import Fields, Record


def write_normalizer(normalizer: VectorNormalizer) -> Record:
    return _normalizer_fields(normalizer.steps_, normalizer.means_, normalizer.centered_length_)


def read_normalizer(fields: Fields, width: int) -> VectorNormalizer:
    steps = parse_steps(fields.get("steps", list), "steps")
    means = fields.array("means", steps.count("center"), width)
    return VectorNormalizer.from_means(steps, means, fields.number("centered_length"))


def write_linear(mapper: Any) -> Record:
    before = mapper.prediction_normalizer_
    return write_mapper(mapper) | {
        "source": {
            "normalizer": write_normalizer(mapper.source_normalizer_),
            "matrix": mapper.source_map_,
            "offset": mapper.source_offset_,
        },
        "target": {
            "normalizer": write_normalizer(mapper.target_normalizer_),
            "matrix": mapper.target_map_,
            "offset": mapper.target_offset_,
        },
        "prediction": {
            "normalizer": None if before is None else write_normalizer(before),
            "matrix": mapper.prediction_.matrix,
            "offset": mapper.prediction_.offset,
            "source_mean": mapper.prediction_.source_mean,
            "noise_ratio": mapper.prediction_.noise_ratio,
        },
    }


def read_linear(mapper: Any, fields: Fields) -> None:
    read_mapper(mapper, fields)
    n_source, n_target = mapper.n_features_in_, mapper.n_target_features_
    source, target, prediction = map(fields.group, ("source", "target", "prediction"))
    mapper.source_normalizer_ = read_normalizer(source.group("normalizer"), n_source)
    mapper.source_map_ = source.array("matrix", n_source, mapper.n_components_)
    mapper.source_offset_ = source.optional_array("offset", mapper.n_components_)
    mapper.target_normalizer_ = read_normalizer(target.group("normalizer"), n_target)
    mapper.target_map_ = target.optional_array("matrix", n_target, mapper.n_components_)
    mapper.target_offset_ = target.optional_array("offset", mapper.n_components_)
    mapper.prediction_normalizer_ = None
    if prediction.get("normalizer") is not None:
        mapper.prediction_normalizer_ = read_normalizer(prediction.group("normalizer"), n_source)
    mapper.prediction_ = Prediction(
        prediction.array("matrix", n_source, n_target),
        prediction.array("offset", n_target),
        prediction.array("source_mean", n_source),
        prediction.number("noise_ratio"),
    )


def linear_from_format_1(state: Fields) -> Record:
    steps = parse_steps(state.get("steps_", list), "steps_")
    sides = {
        side: {
            "normalizer": _normalizer_fields(steps, state.get(f"{side}_means_")),
            "matrix": state.get(f"{side}_map_"),
            "offset": state.get(f"{side}_offset_"),
        }
        for side in ("source", "target")
    }
    prediction = _prediction_from_format_1(state, steps)
    return mapper_from_format_1(state) | sides | {"prediction": prediction}


def way_back_from_format_1(state: Fields) -> Array:
    """The matrix by which format 1 multiplied ``transform(X)``, before its offset, to predict."""
    n_shared, n_target = state.get("n_components_", int), state.get("n_target_features_", int)
    back = state.optional_array("back_map_", n_shared, n_target)
    return state.number("scale_") * (np.eye(n_target) if back is None else back)


def _prediction_from_format_1(state: Fields, steps: tuple[str, ...]) -> Record:
    """Format 1's ``predict``, as one affine map after a normaliser."""
    n_source, n_shared = state.get("n_features_in_", int), state.get("n_components_", int)
    back = way_back_from_format_1(state)
    matrix = state.array("source_map_", n_source, n_shared) @ back
    offset = state.array("offset_", back.shape[1])
    if state.has("source_offset_"):
        offset = offset + state.array("source_offset_", n_shared) @ back
    means = state.array("source_means_", steps.count("center"), n_source)
    if steps[-1:] == ("center",):  # A final "center" is part of an affine map.
        offset, steps, means = offset - means[-1] @ matrix, steps[:-1], means[:-1]
    return {
        "normalizer": _normalizer_fields(steps, means),
        "matrix": matrix,
        "offset": offset,
        # Only predict_source reads these two, and it refuses a map that has a normaliser here.
        "source_mean": np.zeros(n_source),
        "noise_ratio": 0.0,
    }


def _normalizer_fields(
    steps: tuple[str, ...], means: Array, centered_length: float = 1.0
) -> Record:
    return {"steps": list(steps), "means": means, "centered_length": centered_length}
