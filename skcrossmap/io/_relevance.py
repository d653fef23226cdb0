"""Relevance labels: a query, a document and perhaps a grade on each line."""

from collections.abc import Sequence
from itertools import dropwhile

from .._utils.text import counted, quoted
from .._utils.warnings import warn
from ._atomic import PathLike
from ._streams import refusal
from ._word_lists import as_number, read_rows

_TREC_FIELDS = 4  # query, an unused field, document, grade


def load_relevance(
    path: PathLike, query_ids: Sequence[object], document_ids: Sequence[object], encoding: str
) -> list[tuple[int, int, float]]:
    """Read labels as (query row, document row, grade).

    BEIR's and TREC's files are understood. Titles and headers are skipped. A label of a query or
    a document that is not among the ids is left out with a warning, as a sample has many such.
    """
    query_rows = {str(id_): row for row, id_ in enumerate(query_ids)}
    document_rows = {str(id_): row for row, id_ in enumerate(document_ids)}
    rows = read_rows(path, encoding)

    def is_heading(fields: list[str]) -> bool:
        return len(fields) < 2 or not any(
            field in query_rows or field in document_rows or field.isdecimal() for field in fields
        )

    labels, unknown = [], []
    for number, text, fields in dropwhile(lambda row: is_heading(row[2]), rows):
        if len(fields) == _TREC_FIELDS:
            del fields[1]
        if len(fields) == 2:
            fields.append("1")
        if len(fields) != 3 or (grade := as_number(fields[2])) is None:
            cause = f"{quoted(text)} is not a query, a document and perhaps a grade."
            raise refusal(path, cause, number)
        if fields[0] in query_rows and fields[1] in document_rows:
            labels.append((query_rows[fields[0]], document_rows[fields[1]], grade))
        else:
            unknown.append((number, text))

    naming = (
        "The query comes first. Each is named by its id, or by its row number from 0 if the "
        "vector files have no ids."
    )
    if not labels:
        raise refusal(path, f"no line names a query and a document that have vectors. {naming}")
    if unknown:
        number, text = unknown[0]
        warn(
            f"{path}: left out {counted(len(unknown), 'label')} whose query or document has no "
            f"vector, starting at line {number} ({quoted(text)}). {naming}"
        )
    return labels
