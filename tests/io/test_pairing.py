"""Two files of the same items are lined up by id, or else by position."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from skcrossmap.exceptions import CrossMapWarning, FileFormatError
from skcrossmap.io import load_paired_vectors

OLD = np.arange(12, dtype=np.float32).reshape(6, 2) + 0.5
IDS = [10, 11, 12, 13, 14, 15]


@pytest.fixture
def files(tmp_path):
    """Save chosen rows of the old vectors as Parquet, and of their negatives as CSV."""

    def save(old_rows, new_rows, ids=IDS):
        old = pd.DataFrame({"id": ids, "embedding": list(OLD)})
        old.iloc[old_rows].to_parquet(tmp_path / "old.parquet")
        pd.DataFrame(-OLD).assign(id=ids).iloc[new_rows].to_csv(tmp_path / "new.csv")
        return tmp_path / "old.parquet", tmp_path / "new.csv"

    return save


def test_the_order_does_not_matter(files):
    paths = files([0, 1, 2, 3], [3, 1, 0, 2, 1])
    pairs = load_paired_vectors(*paths)
    assert pairs.ids == ["10", "11", "12", "13"]
    assert_array_equal(pairs.source, OLD[:4])
    assert_array_equal(pairs.target, -OLD[:4])
    assert_array_equal(load_paired_vectors(*paths, limit=2).target, -OLD[:2])


def test_unmatched_ids_are_counted(files):
    with pytest.warns(CrossMapWarning, match="2 rows by id.*2 ids of .*old.*1 id of .*new.*'15'"):
        pairs = load_paired_vectors(*files([0, 1, 2, 3], [5, 3, 2]))
    assert (pairs.unmatched_source, pairs.unmatched_target) == (["10", "11"], ["15"])
    assert_array_equal(pairs.source, -pairs.target)


def test_files_that_share_no_id_show_some(files):
    with pytest.raises(FileFormatError, match="share no id: one has '10'.*other '15'"):
        load_paired_vectors(*files([0], [5]))


def test_an_id_with_two_vectors(files):
    with pytest.raises(FileFormatError, match="rows 1 and 2 have the same id 'a'"):
        load_paired_vectors(*files([0, 1, 2], [2, 1, 0], ids=list("aabcde")))


def test_bare_rows_are_paired_by_position(tmp_path):
    for name, rows in {"a.npy": OLD, "b.npy": -OLD, "short.npy": OLD[:5]}.items():
        np.save(tmp_path / name, rows)
    pairs = load_paired_vectors(tmp_path / "a.npy", tmp_path / "b.npy", 4)
    assert pairs.ids is None and isinstance(pairs.source, np.memmap)
    assert_array_equal(pairs.target, -OLD[:4])
    with pytest.raises(FileFormatError, match="6 rows and .* has 5"):
        load_paired_vectors(tmp_path / "a.npy", tmp_path / "short.npy", 4)


def test_ids_on_one_side_cannot_vouch_for_the_order(files, tmp_path):
    np.save(bare := tmp_path / "b.npy", -OLD[:2])
    old, _ = files([0, 1], [0])
    with pytest.warns(CrossMapWarning, match="Only .*old.parquet has ids"):
        load_paired_vectors(old, bare)
    assert load_paired_vectors(old, bare, id_column=(False, None)).ids is None
