"""The fields of a saved `SelfLearningMapper`."""

import numpy as np

from ...base import BaseMapper
from ...mappers import SelfLearningMapper
from ._mapper import mapper_from_format_1, read_mapper, write_mapper
from ._schema import Fields, Record, Schema


def _write(mapper: SelfLearningMapper) -> Record:
    return write_mapper(mapper) | {
        "base": mapper.estimator_,
        "induced_pairs": mapper.induced_pairs_,
        "induced_scores": mapper.induced_scores_,
        "rejected_pairs": mapper.rejected_pairs_,
        "aligned": mapper.aligned_,
        "seeds_kept": mapper.seeds_kept_,
        "agreement": mapper.agreement_,
        "agreement_needed": mapper.agreement_needed_,
        "history": mapper.history_,
    }


def _read(mapper: SelfLearningMapper, fields: Fields) -> None:
    read_mapper(mapper, fields)
    mapper.estimator_ = fields.get("base", BaseMapper)
    mapper.induced_pairs_ = fields.array("induced_pairs", None, 2, kinds="i")
    mapper.induced_scores_ = fields.array("induced_scores", len(mapper.induced_pairs_))
    mapper.rejected_pairs_ = fields.array("rejected_pairs", None, 2, kinds="i")
    mapper.aligned_ = fields.get("aligned", bool | None)
    mapper.seeds_kept_ = fields.get("seeds_kept", bool)
    mapper.agreement_ = fields.get("agreement", float)
    mapper.agreement_needed_ = fields.get("agreement_needed", float)
    mapper.history_ = fields.get("history", list)
    mapper.n_iter_ = len(mapper.history_) + 1


def _from_format_1(parameters: Record, state: Fields) -> tuple[Record, Record]:
    return parameters, mapper_from_format_1(state) | {
        "base": state.get("estimator_"),
        "induced_pairs": state.get("induced_pairs_"),
        "induced_scores": state.get("induced_scores_"),
        "rejected_pairs": np.empty((0, 2), np.intp),
        "aligned": state.get("aligned_"),
        "seeds_kept": state.get("seeds_kept_"),
        "agreement": state.get("agreement_"),
        "agreement_needed": np.nan,
        "history": state.get("history_"),
    }


SCHEMA = Schema(SelfLearningMapper, _write, _read, _from_format_1)
