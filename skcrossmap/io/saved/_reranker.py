"""The fields of a saved `Reranker`."""

import numpy as np

from ...base import BaseMapper
from ...words import _features
from ...words._confidence import Calibration
from ...words._lexicon import Lexicon
from ...words._network import Network
from ...words._ranking import RankingModel
from ...words._reranker import Reranker
from ._schema import Fields, Record, Schema


def _write(reranker: Reranker) -> Record:
    model = None if reranker.model_ is None else _write_model(reranker.model_)
    ranks = reranker.held_out_ranks_
    return {
        "map": reranker.mapper_,
        "held_out": reranker.held_out_,
        "held_out_reciprocal_ranks": None if ranks is None else 1 / ranks,  # These are finite.
        "model": model,
    }


def _write_model(model: RankingModel) -> Record:
    pairs = [word for pair in model.lexicon.pairs for word in pair]
    rules = [
        text for context, spelling in model.lexicon.rules.items() for text in (*context, spelling)
    ]
    return {
        "feature_version": _features.VERSION,
        "n_nearest": model.n_nearest,
        "pairs": np.array(pairs, object),  # Source word, target word, source word, and so on.
        "respelling_rules": np.array(rules, object),  # In fours: before, letter, after, spelling.
        "network": None if model.network is None else _write_network(model.network),
        "calibration": _write_calibration(model.calibration),
        "csls_calibration": _write_calibration(model.csls_calibration),
    }


def _write_network(network: Network) -> Record:
    return {
        "hidden_weights": network.hidden_weights,
        "hidden_biases": network.hidden_biases,
        "output_weights": network.output_weights,
        "output_bias": network.output_bias,
    }


def _write_calibration(calibration: Calibration) -> Record:
    return {
        "first": calibration.first,
        "others": calibration.others,
        "band_end": calibration.band_end if np.isfinite(calibration.band_end) else None,
        "rare_shift": calibration.rare_shift,
    }


def _read(reranker: Reranker, fields: Fields) -> None:
    reranker.mapper_ = fields.get("map", BaseMapper)
    reranker.held_out_ = fields.get("held_out", dict | None)
    reciprocals = fields.optional_array("held_out_reciprocal_ranks", None)
    with np.errstate(divide="ignore"):
        reranker.held_out_ranks_ = None if reciprocals is None else np.round(1 / reciprocals)
    has_model = fields.get("model") is not None
    reranker.model_ = _read_model(fields.group("model")) if has_model else None
    reranker.reranks_ = has_model


def _read_model(fields: Fields) -> RankingModel:
    if fields.get("feature_version", int) != _features.VERSION:
        raise ValueError("its reranker is from a newer skcrossmap, so upgrade")
    if fields.get("n_nearest", int) < 1:
        raise ValueError("the field n_nearest is below 1")
    pairs = fields.array("pairs", None, kinds="O").reshape(-1, 2).tolist()
    rules = fields.array("respelling_rules", None, kinds="O").reshape(-1, 4).tolist()
    if not pairs:
        raise ValueError("the field pairs is empty")
    lexicon = Lexicon(
        [(word, translation) for word, translation in pairs],
        {(before, letter, after): spelling for before, letter, after, spelling in rules},
    )
    return RankingModel(
        n_nearest=fields.get("n_nearest"),
        lexicon=lexicon,
        network=None if fields.get("network") is None else _read_network(fields.group("network")),
        calibration=_read_calibration(fields.group("calibration")),
        csls_calibration=_read_calibration(fields.group("csls_calibration")),
    )


def _read_network(fields: Fields) -> Network:
    hidden_weights = fields.array("hidden_weights", _features.N_FEATURES, None)
    n_hidden = hidden_weights.shape[1]
    return Network(
        hidden_weights,
        fields.array("hidden_biases", n_hidden),
        fields.array("output_weights", n_hidden),
        fields.number("output_bias"),
    )


def _read_calibration(fields: Fields) -> Calibration:
    return Calibration(
        first=fields.array("first", 4),
        others=fields.array("others", 4),
        band_end=np.inf if fields.get("band_end") is None else fields.number("band_end"),
        rare_shift=fields.number("rare_shift"),
    )


SCHEMA = Schema(Reranker, _write, _read)
