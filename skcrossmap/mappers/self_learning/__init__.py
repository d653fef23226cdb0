"""Grow a few pairs, or none, into many.

``_solver`` holds the whole procedure, on the ``_words`` of the two spaces. ``_search`` begins from
the seeds or from ``_starts``, runs the rounds of ``_induction``, and lets ``_check`` judge them.
``_forms`` then chooses the target words to which the alignment is extended.
"""

from ._estimator import SelfLearningMapper

__all__ = ["SelfLearningMapper"]
