"""Grow a few pairs, or none, into many.

``_solver`` holds the whole procedure, on the words that ``_words`` chooses. ``_search`` begins from
the seeds or from ``_starts``, runs the rounds of ``_induction``, and lets ``_check`` judge them.
"""

from ._estimator import SelfLearningMapper

__all__ = ["SelfLearningMapper"]
