"""Build a mapper from its name on the command line, and from the ``--param`` settings."""

from ast import literal_eval
from typing import Any

from ..mappers import (
    CCAMapper,
    IndexMapper,
    LeastSquaresMapper,
    LocallyLinearMapper,
    MaxMarginMapper,
    MultiStepMapper,
    OrthogonalMapper,
    SelfLearningMapper,
)
from ..words._reranker import Reranker

METHODS: dict[str, Any] = {
    "cca": CCAMapper,
    "index": IndexMapper,
    "least-squares": LeastSquaresMapper,
    "locally-linear": LocallyLinearMapper,
    "max-margin": MaxMarginMapper,
    "multi-step": MultiStepMapper,
    "orthogonal": OrthogonalMapper,
}
_NESTED = "estimator", "mapper"  # the parameters that hold another layer
_KEYWORDS = {"none": None, "true": True, "false": False}


def build_mapper(
    method: str,
    settings: list[str],
    self_learning: bool,
    seed: int,
    n_jobs: int | None,
    *,
    rerank: bool = False,
) -> Any:
    """An unfitted mapper, or a reranker around one, with the ``NAME=VALUE`` settings applied."""
    method = check_method(method)
    mapper = METHODS[method]()
    layers = {method: mapper}  # A name that several layers have is set on the first of them.
    if "estimator" in mapper.get_params():
        base, settings = _take_base(settings)
        layers[base] = METHODS[base]()
        mapper.set_params(estimator=layers[base])
    if self_learning:
        mapper = layers["self-learning"] = SelfLearningMapper(mapper)
    if rerank:
        mapper = layers["reranker"] = Reranker(mapper)
    for layer in layers.values():
        for name, value in ("random_state", seed), ("n_jobs", n_jobs):
            if name in layer.get_params():
                layer.set_params(**{name: value})
    for setting in settings:
        _apply(setting, layers)
    return mapper


def check_method(text: str) -> str:
    """The name in `METHODS` that a user means."""
    method = text.lower().replace("_", "-")
    if method not in METHODS:
        raise ValueError(f"there is no method {text!r}. Choose from {', '.join(METHODS)}.")
    return method


def _take_base(settings: list[str]) -> tuple[str, list[str]]:
    """The method that ``estimator=METHOD`` names, and the other settings."""
    base, others = "max-margin", []
    for setting in settings:
        name, _, value = setting.partition("=")
        if name == "estimator":
            base = check_method(value)
        else:
            others.append(setting)
    return base, others


def _apply(setting: str, layers: dict[str, Any]) -> None:
    """Follow ``NAME=VALUE``, or ``LAYER.NAME=VALUE`` as in ``self-learning.max_iter=5``."""
    key, equals, value = setting.partition("=")
    prefix, _, name = key.rpartition(".")
    prefix = prefix.lower().replace("_", "-")
    if prefix and prefix not in layers:
        raise ValueError(f"--param {setting}: this fit has no {prefix}, only {', '.join(layers)}.")
    candidates = [layers[prefix]] if prefix else list(layers.values())
    for layer in candidates:
        if equals and name in layer.get_params() and not name.endswith(_NESTED):
            layer.set_params(**{name: _parse_value(value)})
            return
    names = {name for layer in candidates for name in layer.get_params(deep=False)}
    choices = ", ".join(sorted(names.difference(_NESTED)))
    raise ValueError(f"--param {setting} is not NAME=VALUE with a NAME among {choices}.")


def _parse_value(text: str) -> Any:
    """A Python literal, a word, or a tuple of those written as ``unit,center``."""
    text = text.strip()
    if "," in text and not text.startswith(("(", "[")):
        return tuple(map(_parse_value, text.split(",")))
    if text.lower() in _KEYWORDS:
        return _KEYWORDS[text.lower()]
    try:
        return literal_eval(text)
    except ValueError, SyntaxError:
        return text
