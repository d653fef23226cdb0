"""A paired test of two translation reports."""

from dataclasses import dataclass

from .._utils.reports import Report, Table, percent
from .._utils.warnings import warn
from ._report import TranslationReport, normal_quantile


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Report):
    """Two translators on the same words.

    Attributes
    ----------
    k : int
    n_words : int
        The words that both reports cover.
    precision : (float, float)
        Precision@k of the first and of the second on those words.
    only_first, only_second : int
        The words that this one alone got right.
    difference : float
        The first's precision minus the second's.
    interval : (float, float)
        A confidence interval for the difference.
    p_value : float
        The chance of so uneven a split of the disagreements, if the two were equally good.
    """

    k: int
    n_words: int
    precision: tuple[float, float]
    only_first: int
    only_second: int
    difference: float
    interval: tuple[float, float]
    p_value: float

    def _table(self) -> Table:
        return [
            (f"P@{self.k}, first", percent(self.precision[0])),
            (f"P@{self.k}, second", percent(self.precision[1])),
            ("difference", percent(self.difference)),
            ("interval", " to ".join(map(percent, self.interval))),
            ("right in the first only", str(self.only_first)),
            ("right in the second only", str(self.only_second)),
            ("words", str(self.n_words)),
            ("p-value", f"{self.p_value:.3g}"),
        ]


def compare(
    report: TranslationReport, other: TranslationReport, k: int = 1, confidence: float = 0.95
) -> Comparison:
    """Test whether two translators differ in precision@k, word by word (McNemar's exact test).

    Only the words on which they disagree carry evidence, so this finds differences that two
    overlapping intervals would hide. It says nothing of the spread between random seeds.

    Parameters
    ----------
    report, other : TranslationReport
        On one test dictionary. Words that only one of them covers are left out, with a warning.
    k : int, default=1
    confidence : float, default=0.95
        Of the interval for the difference.

    Returns
    -------
    Comparison

    References
    ----------
    McNemar (1947), "Note on the sampling error of the difference between correlated proportions
    or percentages". Agresti and Min (2005), "Simple improved confidence intervals for comparing
    matched proportions".

    Examples
    --------
    >>> from skcrossmap import MultiStepMapper, Translator
    >>> from skcrossmap.datasets import load_sample
    >>> from skcrossmap.evaluation import compare
    >>> en, de, train, test = load_sample()
    >>> mapper = MultiStepMapper().fit(*train.vectors(en, de))
    >>> csls, cosine = (Translator(mapper, en, de, rule).evaluate(test) for rule in ("csls", "nn"))
    >>> compare(csls, cosine).difference > 0
    True
    """
    from scipy.special import bdtr

    z = normal_quantile(confidence)
    first, second = _hits_by_word(report, k), _hits_by_word(other, k)
    words = first.keys() & second.keys()
    if not words:
        raise ValueError("The reports have no word in common: evaluate both on one dictionary.")
    if len(words) < max(len(first), len(second)):
        warn(
            f"The reports cover {len(first):,} and {len(second):,} words. Only the "
            f"{len(words):,} that both cover are compared."
        )
    n = len(words)
    only_first = sum(first[word] and not second[word] for word in words)
    only_second = sum(second[word] and not first[word] for word in words)
    n_disagreements, lead = only_first + only_second, only_first - only_second
    one_tail = float(bdtr(min(only_first, only_second), n_disagreements, 0.5))

    # Agresti and Min add half a word to each of the four outcomes, which keeps small counts honest.
    center = lead / (n + 2)
    half_width = z * (n_disagreements + 1 - lead**2 / (n + 2)) ** 0.5 / (n + 2)
    return Comparison(
        k=k,
        n_words=n,
        precision=(sum(map(first.__getitem__, words)) / n, sum(map(second.__getitem__, words)) / n),
        only_first=only_first,
        only_second=only_second,
        difference=lead / n,
        interval=(max(center - half_width, -1.0), min(center + half_width, 1.0)),
        p_value=min(2 * one_tail, 1.0),
    )


def _hits_by_word(report: TranslationReport, k: int) -> dict[str, bool]:
    if not isinstance(report, TranslationReport):
        raise TypeError(
            f"compare takes results of Translator.evaluate, got {type(report).__name__}."
        )
    return dict(zip((row.word for row in report.rows), report.hits(k).tolist(), strict=True))
