"""The fields that every saved mapper has: its record of the training data."""

from typing import Any

from ...base import BaseMapper, ReversedMapper
from ._schema import Fields, Record, Schema


def write_mapper(mapper: Any) -> Record:
    return {
        "source_width": mapper.n_features_in_,
        "target_width": mapper.n_target_features_,
        "shared_width": len(mapper.get_feature_names_out()),
        "flat_target": mapper.target_ndim_ == 1,
        "source_columns": getattr(mapper, "feature_names_in_", None),
        "target_columns": getattr(mapper, "target_feature_names_in_", None),
        "pair_fingerprints": mapper.pair_fingerprints_,
    }


def read_mapper(mapper: Any, fields: Fields) -> None:
    mapper.n_features_in_ = fields.get("source_width", int)
    mapper.n_target_features_ = fields.get("target_width", int)
    mapper.n_components_ = fields.get("shared_width", int)
    mapper.target_ndim_ = 1 if fields.get("flat_target", bool) else 2
    mapper.pair_fingerprints_ = fields.array("pair_fingerprints", None, 2, kinds="u")
    if fields.has("source_columns"):
        mapper.feature_names_in_ = fields.array("source_columns", mapper.n_features_in_, kinds="O")
    if fields.has("target_columns"):
        width = mapper.n_target_features_
        mapper.target_feature_names_in_ = fields.array("target_columns", width, kinds="O")


def mapper_from_format_1(state: Fields) -> Record:
    names = state.get("feature_names_in_") if state.has("feature_names_in_") else None
    return {
        "source_width": state.get("n_features_in_"),
        "target_width": state.get("n_target_features_"),
        "shared_width": state.get("n_components_"),
        "flat_target": state.get("flat_target_"),
        "source_columns": names,
        "target_columns": None,
        "pair_fingerprints": state.get("pair_fingerprints_"),
    }


def _write_reversed(mapper: ReversedMapper) -> Record:
    return write_mapper(mapper) | {"base": mapper.estimator_}


def _read_reversed(mapper: ReversedMapper, fields: Fields) -> None:
    read_mapper(mapper, fields)
    mapper.estimator_ = fields.get("base", BaseMapper)


REVERSED = Schema(ReversedMapper, _write_reversed, _read_reversed)
