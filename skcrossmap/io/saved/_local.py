"""The fields of a saved `LocallyLinearMapper`."""

from ...base import BaseMapper
from ...mappers import LinearMapper, LocallyLinearMapper
from ...mappers.local._corrections import Corrections
from ...mappers.local._neighborhoods import NO_REACH, Neighborhoods
from ._linear import read_normalizer, way_back_from_format_1, write_normalizer
from ._mapper import mapper_from_format_1, read_mapper, write_mapper
from ._schema import Fields, Record, Schema


def _write(mapper: LocallyLinearMapper) -> Record:
    return write_mapper(mapper) | {
        "base": mapper.global_estimator_,
        "normalizer": write_normalizer(mapper.source_normalizer_),
        "neighborhoods": _write_neighborhoods(mapper.neighborhoods_),
        "source": _write_corrections(mapper.source_corrections_),
        "prediction": _write_corrections(mapper.prediction_corrections_),
    }


def _read(mapper: LocallyLinearMapper, fields: Fields) -> None:
    read_mapper(mapper, fields)
    width = mapper.n_features_in_
    mapper.global_estimator_ = fields.get("base", BaseMapper)
    mapper.source_normalizer_ = read_normalizer(fields.group("normalizer"), width)
    mapper.neighborhoods_ = _read_neighborhoods(fields.group("neighborhoods"), width)
    n_anchors = len(mapper.anchors_)
    mapper.source_corrections_ = _read_corrections(
        fields.group("source"), n_anchors, width, mapper.n_components_
    )
    mapper.prediction_corrections_ = _read_corrections(
        fields.group("prediction"), n_anchors, width, mapper.n_target_features_
    )
    mapper.local_maps_kept_ = not mapper.source_corrections_.is_empty


def _write_neighborhoods(neighborhoods: Neighborhoods) -> Record:
    return {
        "anchors": neighborhoods.anchors,
        "reach": neighborhoods.reach,
        "has_map": neighborhoods.has_map,
        "sizes": neighborhoods.sizes,
        "n_blend": neighborhoods.n_blend,
        "temperature": neighborhoods.temperature,
    }


def _read_neighborhoods(fields: Fields, width: int) -> Neighborhoods:
    anchors = fields.array("anchors", None, width)
    if not fields.number("temperature") > 0 or fields.get("n_blend", int) < 1:
        raise ValueError("the fields temperature and n_blend must be above zero")
    return Neighborhoods(
        anchors,
        fields.array("reach", len(anchors)),
        fields.array("has_map", len(anchors), kinds="b"),
        fields.array("sizes", len(anchors), kinds="i"),
        fields.get("n_blend"),
        fields.get("temperature"),
    )


def _write_corrections(corrections: Corrections) -> Record:
    return {
        "bases": corrections.bases,
        "matrices": corrections.matrices,
        "offsets": corrections.offsets,
        "normalized_input": corrections.normalized_input,
    }


def _read_corrections(fields: Fields, n_anchors: int, width: int, n_outputs: int) -> Corrections:
    bases = fields.optional_array("bases", n_anchors, width, None)
    return Corrections(
        bases,
        fields.array("matrices", n_anchors, width if bases is None else bases.shape[2], n_outputs),
        fields.array("offsets", n_anchors, n_outputs),
        fields.get("normalized_input", bool),
    )


def _from_format_1(parameters: Record, state: Fields) -> tuple[Record, Record]:
    base = state.get("global_estimator_", LinearMapper)
    reach, (n_blend, temperature) = state.array("reach_", None), state.get("blend_", tuple)
    matrices = state.array("corrections_", len(reach), base.n_features_in_, base.n_components_)
    offsets = state.array("offsets_", len(reach), base.n_components_)
    # Format 1 predicted by taking the corrected rows back from the shared space.
    back = way_back_from_format_1(state.group("global_estimator_.state"))
    source = Corrections(None, matrices, offsets, normalized_input=True)
    prediction = Corrections(
        None, matrices @ back.astype(matrices.dtype), offsets @ back, normalized_input=True
    )
    if not (matrices.any() or offsets.any()):
        shape = len(reach), base.n_features_in_
        source = Corrections.zeros(*shape, base.n_components_, matrices.dtype, rank=0)
        prediction = Corrections.zeros(*shape, base.n_target_features_, matrices.dtype, rank=0)
    has_map = reach < NO_REACH
    neighborhoods = Neighborhoods(
        state.get("anchors_"),
        reach,
        has_map,
        state.get("neighborhood_sizes_"),
        n_blend,
        temperature,
    )
    return parameters, mapper_from_format_1(state) | {
        "base": base,
        "normalizer": write_normalizer(base.source_normalizer_),
        "neighborhoods": _write_neighborhoods(neighborhoods),
        "source": _write_corrections(source),
        "prediction": _write_corrections(prediction),
    }


SCHEMA = Schema(LocallyLinearMapper, _write, _read, _from_format_1)
