"""The fields of a saved `MaxMarginMapper`."""

from ...mappers import MaxMarginMapper
from ._linear import linear_from_format_1, read_linear, write_linear
from ._schema import Fields, Record, Schema


def _write(mapper: MaxMarginMapper) -> Record:
    return write_linear(mapper) | {"losses": mapper.loss_curve_, "strength": mapper.strength_}


def _read(mapper: MaxMarginMapper, fields: Fields) -> None:
    read_linear(mapper, fields)
    mapper.loss_curve_, mapper.strength_ = fields.get("losses", list), fields.number("strength")
    mapper.n_iter_ = len(mapper.loss_curve_)


def _from_format_1(parameters: Record, state: Fields) -> tuple[Record, Record]:
    training = {"losses": state.get("loss_curve_"), "strength": state.get("strength_")}
    if parameters.get("init") == "scratch":  # There was no trial, whatever the fraction said.
        parameters = parameters | {"validation_fraction": "auto"}
    return parameters, linear_from_format_1(state) | training


SCHEMA = Schema(MaxMarginMapper, _write, _read, _from_format_1)
