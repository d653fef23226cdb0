"""A list of the translations that a reranker is sure enough of."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._utils.hashing import fingerprints, pair_keys
from .._utils.reports import Report, Table, to_frame
from .._utils.text import counted, fold
from .._utils.types import Array
from ..io._atomic import PathLike
from ..io._spreadsheets import write_spreadsheet
from ._ranking import RerankingRetriever

_SHOWN_ENTRIES = 20  # When a glossary is printed.


class GlossaryEntry(NamedTuple):
    """One word and its translation.

    Attributes
    ----------
    word, translation : str
    confidence : float or None
        The probability that the translation is right. None without a `Reranker`.
    runner_up : str
        The second choice. Empty if the target has only one word.
    in_dictionary : bool or None
        Whether this pair was in the training dictionary. None if the mapper keeps no record.
    """

    word: str
    translation: str
    confidence: float | None
    runner_up: str
    in_dictionary: bool | None


@dataclass(frozen=True, repr=False, eq=False)
class Glossary(Report):
    """The result of `Translator.glossary`. It has a length, and iterates over its entries.

    Attributes
    ----------
    entries : list of GlossaryEntry
        In the order of the words.
    untranslated : list of str
        The words that have no vector, or no translation with enough confidence.
    """

    entries: list[GlossaryEntry]
    untranslated: list[str]

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[GlossaryEntry]:
        return iter(self.entries)

    def to_dict(self) -> dict[str, Any]:
        """Convert the glossary for ``json.dumps``.

        Returns
        -------
        dict
            ``"entries"``, each as a dict, and ``"untranslated"``.
        """
        entries = [entry._asdict() for entry in self.entries]
        return {"entries": entries, "untranslated": list(self.untranslated)}

    def to_frame(self) -> Any:
        """A row for each entry. It needs pandas.

        Returns
        -------
        pandas.DataFrame
            With the fields of `GlossaryEntry` as columns.
        """
        return to_frame(self.entries, GlossaryEntry._fields)

    def to_csv(self, path: PathLike) -> None:
        """Write the entries, under a header, as a spreadsheet.

        Parameters
        ----------
        path : str or path
            Commas separate the cells if it ends in ``.csv``, and tabs if in ``.tsv`` or ``.txt``.
        """
        write_spreadsheet(path, [GlossaryEntry._fields, *self.entries])

    def _table(self) -> Table:
        rows = [("word", "translation", "confidence", "runner-up", "in dictionary")]
        for word, translation, confidence, runner_up, known in self.entries[:_SHOWN_ENTRIES]:
            shown = "-" if confidence is None else f"{confidence:.2f}"
            answer = {True: "yes", False: "no", None: "-"}[known]
            rows.append((word, translation, shown, runner_up, answer))
        return rows

    def _notes(self) -> list[str]:
        return [f"{counted(len(self), 'word')} translated, and {len(self.untranslated):,} not."]


def build_glossary(
    retriever: Any, words: list[str], rows: Array, min_confidence: float
) -> Glossary:
    """Translate ``words``, whose source ``rows`` are -1 where they have no vector."""
    known = np.flatnonzero(rows >= 0)
    entries = {}
    if len(known):
        found, scores = retriever.search_words(rows[known], 2)
        in_dictionary = _in_dictionary(retriever, rows[known], found[:, 0])
        has_confidence = isinstance(retriever, RerankingRetriever)
        results = zip(known, found.tolist(), scores[:, 0].tolist(), in_dictionary, strict=True)
        for position, answers, score, is_known in results:
            if not has_confidence or score >= min_confidence:
                best, *others = (retriever.target.words[row] for row in answers)
                confidence = score if has_confidence else None
                runner_up = others[0] if others else ""
                word = words[position]
                entries[word] = GlossaryEntry(word, best, confidence, runner_up, is_known)
    return Glossary(list(entries.values()), [word for word in words if word not in entries])


def _in_dictionary(retriever: Any, source_rows: Array, target_rows: Array) -> list[Any]:
    """For each pair of rows, whether it was trained on. None if that is not known."""
    source, target = retriever.source, retriever.target
    if isinstance(retriever, RerankingRetriever):
        translations = retriever.model.lexicon.translations
        return [
            fold(target.words[answer]) in translations.get(fold(source.words[row]), ())
            for row, answer in zip(source_rows, target_rows, strict=True)
        ]
    trained = retriever.mapper.pair_fingerprints
    if trained is None:
        return [None] * len(source_rows)
    asked = fingerprints(source.vectors[source_rows]), fingerprints(target.vectors[target_rows])
    return np.isin(pair_keys(*asked), pair_keys(*trained.T)).tolist()
