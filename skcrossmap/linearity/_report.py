"""The result of the linearity study, and how it prints."""

from dataclasses import dataclass

import numpy as np

from .._utils.reports import Report, Table
from .._utils.types import Array


@dataclass(frozen=True, repr=False, eq=False)
class LinearityReport(Report):
    """The result of `neighborhood_study`. The first anchor is the paper's x0.

    The *control* is the same study on targets that one linear map and the data's own noise made.

    Attributes
    ----------
    anchors : list of str
    k : int
        Accuracies are precision at this rank, as fractions.
    n_train, n_test : ndarray of shape (n_anchors,)
        Source words in each neighbourhood.
    overlap : ndarray of shape (n_anchors, n_anchors)
        ``[i, j]`` is the share of anchor j's training words that anchor i has too. Maps that share
        words are alike for that reason alone.
    anchor_similarity : ndarray of shape (n_anchors, n_anchors)
        Cosines between the anchors.
    global_accuracy : ndarray of shape (n_anchors,)
        Of the map trained on all the neighbourhoods.
    accuracy : ndarray of shape (n_anchors, n_anchors)
        ``[i, j]`` is the map of anchor i on the test words of anchor j.
    map_similarity : ndarray of shape (n_anchors, n_anchors)
    control_similarity, control_deviation : ndarray of shape (n_anchors, n_anchors)
        The mean of ``map_similarity`` over the runs of the control, and its standard deviation.
    map_norms : ndarray of shape (n_anchors,)
        Frobenius norms, to compare with ``orthogonal_norm``.
    orthogonal_norm : float
    correlations : dict of str to float
        Pearson's r of ``"accuracy"``, ``"map_similarity"``, ``"control_similarity"`` and
        ``"overlap"`` with ``anchor_similarity``, over all pairs of different anchors.
    departure : float
        How far the mean map similarity is below the control's.
    departs : bool
        Whether that is over 0.05, and over four standard deviations of the control.
    """

    anchors: list[str]
    k: int
    n_train: Array
    n_test: Array
    overlap: Array
    anchor_similarity: Array
    global_accuracy: Array
    accuracy: Array
    map_similarity: Array
    control_similarity: Array
    control_deviation: Array
    map_norms: Array
    orthogonal_norm: float
    correlations: dict[str, float]
    departure: float
    departs: bool

    def _table(self) -> Table:
        first, own = 100 * self.accuracy[0], 100 * np.diagonal(self.accuracy)
        columns = [
            ("train", self.n_train, "d"),
            ("test", self.n_test, "d"),
            ("cos to x0", self.anchor_similarity[0], ".2f"),
            ("overlap", self.overlap[0], ".0%"),
            ("global", 100 * self.global_accuracy, ".1f"),
            ("x0's map", first, ".1f"),
            ("own map", own, ".1f"),
            ("own - x0's", own - first, "+.1f"),
            ("map sim.", self.map_similarity[0], ".2f"),
            ("if linear", self.control_similarity[0], ".2f"),
            ("norm", self.map_norms, ".1f"),
        ]
        cells = [
            [name, *(format(value, spec) for value in values)] for name, values, spec in columns
        ]
        return list(zip(["anchor", *self.anchors], *cells, strict=True))

    def _notes(self) -> list[str]:
        others = ~np.eye(len(self.anchors), dtype=bool)
        notes = [
            f"x0 is {self.anchors[0]}. Accuracy is P@{self.k} in percent. "
            f"An orthogonal map's norm is {self.orthogonal_norm:.1f}.",
            "Overlap is the share of training words that x0 has too. Between any two anchors it "
            f"is {self.overlap[others].mean():.0%} on average.",
        ]
        if len(self.anchors) > 2:
            found = (f"{name.replace('_', ' ')} {r:.2f}" for name, r in self.correlations.items())
            notes.append(f"Correlation with anchor similarity: {', '.join(found)}.")
        if self.departs:
            verdict = "The data departs from one linear map: with enough pairs, "
            verdict += "LocallyLinearMapper can gain."
        else:
            verdict = "No departure from one linear map shows: keep a global mapper."
        gap = f"Mean map similarity if linear, less the measured: {self.departure:z.2f}."
        return [*notes, f"{gap} {verdict}"]
