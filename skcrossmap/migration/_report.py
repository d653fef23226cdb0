"""The result of `compare_strategies`."""

from dataclasses import dataclass
from textwrap import fill

from .._utils.reports import Report, Table

_LINE_WIDTH = 88


@dataclass(frozen=True, repr=False, eq=False)
class StrategyReport(Report):
    """How well each way of changing models searches, and what it costs.

    The dictionaries are keyed by strategy: ``"keep_old"`` (unless the old model is gone),
    ``"re_embed"``, ``"map_queries"``, ``"convert_documents"`` and ``"rescore"``.

    Attributes
    ----------
    ndcg, recall : dict of str to float
        nDCG@k and recall@k, averaged over the queries.
    ndcg_interval, recall_interval : dict of str to (float, float)
        Their 95% intervals, for the chance in the choice of queries.
    embedded_share : dict of str to float
        The share of the given documents that the new model must embed. For a map it is the sample
        that it is fitted on, which does not grow with the corpus. For ``"rescore"`` it is those
        that were in any shortlist, which grows with every query.
    recommended : str
        One of the strategies. It is never ``"rescore"``, which is a way to bridge a backfill.
    recommendation : str
        The reasons, in words and figures.
    labeled : bool
        False if the new model's own ranking stood in for relevance labels.
    k, shortlist : int
        The lengths of the lists that were scored, and of those that were rescored.
    n_documents, n_queries : int
        How many documents were searched, and how many queries were scored.
    n_fit_documents, n_fit_queries : int
        How many of each a map was fitted on. Fit yours on as many to get the same quality.
    """

    ndcg: dict[str, float]
    ndcg_interval: dict[str, tuple[float, float]]
    recall: dict[str, float]
    recall_interval: dict[str, tuple[float, float]]
    embedded_share: dict[str, float]
    recommended: str
    recommendation: str
    labeled: bool
    k: int
    shortlist: int
    n_documents: int
    n_queries: int
    n_fit_documents: int
    n_fit_queries: int

    def _table(self) -> Table:
        rows = [
            (
                name,
                _with_interval(self.ndcg[name], self.ndcg_interval[name]),
                _with_interval(self.recall[name], self.recall_interval[name]),
                f"{self.embedded_share[name]:.0%}",
            )
            for name in self.ndcg
        ]
        return [("strategy", f"nDCG@{self.k}", f"recall@{self.k}", "to embed"), *rows]

    def _notes(self) -> list[str]:
        fitted_on = f"{self.n_fit_documents:,} documents"
        if self.n_fit_queries:
            fitted_on += f" and {self.n_fit_queries:,} queries"
        method = (
            f"Measured on {self.n_queries:,} queries and {self.n_documents:,} documents, with 95% "
            f"intervals. Each map was fitted on {fitted_on}, and scored on others. Rescoring "
            f"embeds up to {self.shortlist:,} documents for each query."
        )
        return ["\n" + fill(text, _LINE_WIDTH) for text in (self.recommendation, method)]


def _with_interval(mean: float, interval: tuple[float, float]) -> str:
    return f"{mean:.3f} ({interval[0]:.3f}-{interval[1]:.3f})"
