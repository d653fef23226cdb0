"""Measure where one linear map fails (Nakashole and Flauger 2018)."""

from ._report import LinearityReport
from ._similarity import map_similarity
from ._study import neighborhood_study, paper_mapper

__all__ = ["LinearityReport", "map_similarity", "neighborhood_study", "paper_mapper"]
