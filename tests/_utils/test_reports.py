"""Reports print as tables and convert to JSON."""

import json
from dataclasses import replace
from math import nan

import numpy as np
import pytest

from skcrossmap.evaluation import AnalogyReport, SimilarityReport
from skcrossmap.migration import MigrationReport
from skcrossmap.translator import TranslationReport

TRANSLATION = TranslationReport({1: 0.5, 10: 1.0}, np.float32(0.75), 0.999, 4, ["yak"], "<nn>")
TABLES = {
    "P@1         50.00%\nP@10       100.00%\nMRR         75.00%\n"
    "coverage    99.90%\nwords            4\nretrieval     <nn>": TRANSLATION,
    "total      25.00%\nsemantic   25.00%\nsyntactic       -\ncoverage   50.00%": AnalogyReport(
        0.25, 0.25, nan, 0.5, {"family": nan}
    ),
    "Spearman  -0.5000\nPearson         -\ncoverage  100.00%": SimilarityReport(-0.5, nan, 1),
    "overlap@5  60.00%\nP@5        90.00%\nqueries         7\nmetric     cosine": MigrationReport(
        {5: 0.6}, {5: 0.9}, 7
    ),
}


@pytest.mark.parametrize(("table", "report"), TABLES.items(), ids=range(len(TABLES)))
def test_every_form_of_a_report(table, report):
    assert str(report) == repr(report) == table
    assert report._repr_html_().count("<tr>") == len(table.splitlines())
    summary = vars(report).keys() - {"rows"}
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False)).keys() == summary
    assert report == replace(report) != table


def test_html_is_escaped_and_unequal_reports_differ():
    assert "<td>&lt;nn&gt;</td>" in TRANSLATION._repr_html_()
    assert replace(TRANSLATION, uncovered=[]) != TRANSLATION
