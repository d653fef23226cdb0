"""Learn the map between two embedding spaces."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._dictionary import Dictionary as Dictionary
    from ._embeddings import Embeddings as Embeddings
    from .base import BaseMapper as BaseMapper
    from .base import ReversedMapper as ReversedMapper
    from .mappers import *  # noqa: F403
    from .mappers import LinearMapper as LinearMapper
    from .mappers import RegressorMapper as RegressorMapper
    from .preprocessing import VectorNormalizer as VectorNormalizer
    from .shared_space._estimator import SharedSpace as SharedSpace
    from .translator import Translator as Translator
    from .words._reranker import Reranker as Reranker

# The module of each name. Names resolve on first use, so that `skcrossmap --help` does not wait
# for scikit-learn. Those in `mappers.__all__` are added to these.
_HOMES = {
    "BaseMapper": ".base",
    "Dictionary": "._dictionary",
    "Embeddings": "._embeddings",
    "LinearMapper": ".mappers",
    "RegressorMapper": ".mappers",
    "Reranker": ".words._reranker",
    "ReversedMapper": ".base",
    "SharedSpace": ".shared_space._estimator",
    "Translator": ".translator",
    "VectorNormalizer": ".preprocessing",
}
# So that `skcrossmap.evaluation.compare` needs no import of its own, as in SciPy.
_SUBMODULES = (
    "datasets",
    "evaluation",
    "exceptions",
    "io",
    "linearity",
    "mappers",
    "metrics",
    "migration",
    "plot",
    "preprocessing",
    "search",
    "translator",
)


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return [*import_module(".mappers", __name__).__all__, *_HOMES]
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in _SUBMODULES:
        return import_module(f".{name}", __name__)
    if name in _HOMES or name.endswith("Mapper"):
        return getattr(import_module(_HOMES.get(name, ".mappers"), __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__getattr__("__all__")})
