"""``skcrossmap migrate-report``."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skcrossmap.migration import compare_strategies

RNG = np.random.default_rng(0)
TEXTS = RNG.standard_normal((200, 8))
TEXTS = np.vstack([TEXTS, TEXTS[:60] + 0.3 * RNG.standard_normal((60, 8))])
OLD, NEW = (TEXTS + noise * RNG.standard_normal(TEXTS.shape) for noise in (0.5, 0.1))
VECTORS = {"od": OLD[:200], "nd": NEW[:200], "oq": OLD[200:], "nq": NEW[200:]}
RELEVANT = [(row, row) for row in range(60)]
COMMAND = "migrate-report od.npy nd.npy --old-queries oq.npy --new-queries nq.npy"


@pytest.fixture(autouse=True)
def arrays(run):
    for name, rows in VECTORS.items():
        np.save(f"{name}.npy", rows)


@pytest.fixture(scope="module")
def expected():
    return compare_strategies(*VECTORS.values(), RELEVANT)


@pytest.mark.parametrize(
    ("top", "line"),
    [
        ("", "{0} {0}\n"),
        ("query-id\tcorpus-id\tscore\n", "{0}\t{0}\t1\n"),
        ("", "{0} Q0 {0} 1\n{0} Q0 199 0\n"),
        ("\ufeffMy labels;;\r\n;;\r\nQuery;Document;\r\n", '"{0}";{0};\r\n\r\n'),
    ],
    ids=["bare", "BEIR", "TREC", "spreadsheet"],
)
def test_labels_as_people_keep_them(healthy, expected, top, line):
    Path("labels.txt").write_text(top + "".join(map(line.format, range(60))), "utf-8")
    assert healthy(f"{COMMAND} --relevant labels.txt") == expected.to_dict()


def test_tables_are_paired_by_id(run, healthy, expected):
    for name, rows in VECTORS.items():
        table = pd.DataFrame(
            {"id": [f"{name[1]}{i}" for i in range(len(rows))], "vector": list(rows)}
        )
        table.sample(frac=1, random_state=len(table) + ord(name[0])).to_parquet(f"{name}.parquet")
    Path("labels.csv").write_text("".join(f"q{i},d{i}\n" for i in range(60)))
    command = COMMAND.replace(".npy", ".parquet") + " --relevant labels.csv"
    report = healthy(command)
    for name in "keep_old", "re_embed", "rescore":
        assert report["ndcg"][name] == pytest.approx(expected.ndcg[name])
    gone = healthy(command.replace("--old-queries oq.parquet", ""))
    assert gone["ndcg"]["re_embed"] == report["ndcg"]["re_embed"] and "keep_old" not in gone["ndcg"]

    Path("labels.csv").write_text("q0,d0\nq1,d777\n")
    status, _, err = run(command)
    assert status == 0 and "left out 1 label" in err and "line 2" in err


def test_the_options_reach_the_comparison(run):
    options = "--metric DOT --new-metric euclidean -k 3 --shortlist 7 --pairs 50 --seed 4"
    settings = {"shortlist": 7, "n_pairs": 50, "fit_queries": False, "random_state": 4}
    report = compare_strategies(*VECTORS.values(), None, 3, metric=("dot", "euclidean"), **settings)
    assert run(f"{COMMAND} {options} --documents-only") == (0, f"{report}\n", "")


@pytest.mark.parametrize(
    ("labels", "cause"),
    [("q1 d1\n", "no line names a query and a document"), ("0 0\n1 1 high\n", "line 2")],
)
def test_bad_labels_are_one_line(run, labels, cause):
    Path("labels.txt").write_text(labels)
    status, out, err = run(f"{COMMAND} --relevant labels.txt")
    assert status and not out and err.count("\n") == 1 and cause in err and "labels.txt" in err


def test_queries_have_a_column_of_ids_of_their_own(run, healthy, planted):
    for name, space in ("old", planted.source), ("new", planted.target):
        rows = {"text": "a title", "embedding": list(space.vectors)}
        pd.DataFrame({"doc_id": planted.source.words} | rows).to_parquet(f"{name}.parquet")
        pd.DataFrame({"query_id": range(300)} | rows)[:60].to_parquet(f"{name}-queries.parquet")
    report = "migrate-report old.parquet new.parquet --new-queries new-queries.parquet"
    fit = "fit new.parquet old.parquet --no-estimate --source-queries new-queries.parquet"
    for command in report, f"{fit} --target-queries old-queries.parquet":
        command += " --id-column doc_id"
        assert "that option is --query-id-column" in run(command).err
        assert healthy(f"{command} --query-id-column query_id")
