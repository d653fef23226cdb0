"""Change the embedding model of a search index: decide how, and keep searching meanwhile."""

from ._compare import compare_strategies
from ._evaluate import MigrationReport, evaluate_migration
from ._merger import ResultMerger
from ._report import StrategyReport

__all__ = [
    "MigrationReport",
    "ResultMerger",
    "StrategyReport",
    "compare_strategies",
    "evaluate_migration",
]
