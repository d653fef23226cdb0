"""The automatic sizes. Each takes the number of pairs with copies and near copies counted once."""

import numpy as np

# There are √pairs / 4 anchors, within these limits. On held-out words of a large dictionary, 64
# did better than 32, and 128 no better.
_ANCHORS_PER_ROOT = 0.25
_ANCHOR_LIMITS = (2, 64)
# Up to this width, whole matrices take at most 1 MB each.
_MAX_WHOLE_WIDTH = 512
# A wider correction has one direction for each four of its pairs, within these limits. The
# corrections of 5,000 pairs then take less room than twice the global map, from 1,536 dimensions.
_PAIRS_PER_DIRECTION = 4
_RANK_LIMITS = (64, 256)


def auto_anchors(n_pairs: float) -> int:
    """How many anchors to find."""
    return int(np.clip(_ANCHORS_PER_ROOT * np.sqrt(n_pairs), *_ANCHOR_LIMITS))


def auto_rank(n_pairs: float, n_anchors: int, n_features: int) -> int | None:
    """The rank of a correction, or None for a whole matrix."""
    if n_features <= _MAX_WHOLE_WIDTH:
        return None
    return int(np.clip(n_pairs / n_anchors / _PAIRS_PER_DIRECTION, *_RANK_LIMITS))
