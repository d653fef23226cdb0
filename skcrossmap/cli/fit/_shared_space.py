"""Replace two raw spaces by their mapped vectors, so that a test holds each space only once."""

import numpy as np

from ..._dictionary import Dictionary
from ..._embeddings import Embeddings
from ..._unwrap import as_mapper
from ..._utils.hashing import fingerprints
from ..._utils.rows import normalize_in_place
from ..._utils.types import Array


def map_in_place(mapper: object, source: Embeddings, target: Embeddings) -> None:
    """Give both spaces their vectors in the shared space, and let go of the raw ones."""
    view = as_mapper(mapper)
    for space, transform in (source, view.transform), (target, view.transform_target):
        missing = ~space.has_vector
        space.vectors = np.require(transform(space.vectors), requirements="W")
        space.vectors[missing] = 0


class AppliedMap:
    """Stands for a map that `map_in_place` has applied, and remembers its training pairs.

    It scales both spaces to length one, in place, which lets `Translator` search them uncopied.
    """

    def __init__(self, pairs: Dictionary | None, source: Embeddings, target: Embeddings) -> None:
        normalize_in_place(source.vectors)
        normalize_in_place(target.vectors)
        self.pair_fingerprints_ = np.empty((0, 2), np.uint64)
        if pairs:
            source_rows, target_rows = pairs.indices(source, target)
            sides = source.vectors[source_rows], target.vectors[target_rows]
            self.pair_fingerprints_ = np.column_stack([fingerprints(rows) for rows in sides])

    def transform(self, X: Array) -> Array:
        """The rows as they are."""
        return X

    transform_target = transform
