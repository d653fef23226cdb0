"""Read and write vectors, dictionaries and fitted mappers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._atomic import all_or_nothing
from ._dictionaries import load_dictionary, save_dictionary
from ._outputs import check_outputs
from ._pairing import PairedVectors, load_paired_vectors
from ._vectors import load_embeddings, load_vectors, save_embeddings, transform_file

if TYPE_CHECKING:
    from .saved import load_mapper, load_notes, save_mapper

__all__ = [
    "PairedVectors",
    "all_or_nothing",
    "check_outputs",
    "load_dictionary",
    "load_embeddings",
    "load_mapper",
    "load_notes",
    "load_paired_vectors",
    "load_vectors",
    "save_dictionary",
    "save_embeddings",
    "save_mapper",
    "transform_file",
]


def __getattr__(name: str) -> Any:
    # These resolve on first use, because they import scikit-learn.
    if name in ("load_mapper", "load_notes", "save_mapper"):
        return getattr(import_module(".saved", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
