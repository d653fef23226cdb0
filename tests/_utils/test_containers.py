"""Columns of vectors and tensors serve wherever rows do."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skcrossmap import Embeddings, OrthogonalMapper
from skcrossmap._utils.inputs import as_rows, unwrap_vectors
from skcrossmap.search import nearest

pa, pl = pytest.importorskip("pyarrow"), pytest.importorskip("polars")

ROWS = np.random.default_rng(0).integers(-64, 64, (12, 3)).astype(np.float32) / 64
LIST, FIXED = pa.list_(pa.float32()), pa.list_(pa.float32(), 3)
COLUMNS = {
    "pandas arrays": lambda cells: pd.Series(cells, index=range(len(cells), 0, -1)),
    "pandas values": lambda cells: pd.Series(cells).to_numpy(),
    "pandas arrow": lambda cells: pd.Series(pa.array(cells, LIST), dtype=pd.ArrowDtype(LIST)),
    "pandas frame": lambda cells: pd.DataFrame({"vector": cells}),
    "polars list": lambda cells: pl.Series(pa.array(cells, LIST)),
    "polars frame": lambda cells: pl.DataFrame({"vector": pa.array(cells, LIST)}),
    "arrow slice": lambda cells: pa.array([[9.0], *cells], pa.large_list(pa.float32()))[1:],
    "arrow chunks": lambda cells: pa.chunked_array([cells[:2], cells[2:]], LIST),
    "arrow table": lambda cells: pa.table({"vector": pa.array(cells, LIST)}),
}
FIXED_COLUMNS = {
    "polars array": lambda cells: pl.Series(pa.array(cells, FIXED)),
    "arrow fixed": lambda cells: pa.array([cells[0], *cells], FIXED)[1:],
    "arrow tensor": lambda cells: pa.ExtensionArray.from_storage(
        pa.fixed_shape_tensor(pa.float32(), [3]), pa.array(cells, FIXED)
    ),
}


def assert_serves_as_rows(vectors):
    rows = as_rows(vectors, "X")
    assert_array_equal(rows, ROWS, strict=True)
    assert_array_equal(Embeddings(list("abcdefghijkl"), vectors).vectors, ROWS)
    mapper = OrthogonalMapper().fit(vectors, vectors, source_space=vectors, target_space=vectors)
    assert_allclose(mapper.transform(vectors), mapper.transform_target(ROWS), atol=1e-5)
    assert mapper.score(vectors, vectors) == 1
    assert_array_equal(nearest(vectors, vectors, k=1)[0][:, 0], range(12))


@pytest.mark.parametrize("kind", COLUMNS | FIXED_COLUMNS)
def test_a_column_of_vectors(kind):
    column = (COLUMNS | FIXED_COLUMNS)[kind]
    assert_serves_as_rows(column(list(ROWS)))
    with pytest.raises(ValueError, match="Row 2 .* has no vector"):
        as_rows(column([*ROWS[:2], None, *ROWS[2:]]), "X")


@pytest.mark.parametrize("kind", COLUMNS)
def test_vectors_of_unequal_length_are_not_reshaped(kind):
    with pytest.raises(ValueError, match="row 0 has 3 numbers, and row 1 has 2"):
        as_rows(COLUMNS[kind]([ROWS[0], ROWS[1, :2], np.ones(4, np.float32)]), "X")


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_whole_tables(table):
    numbers = table({"a": [1.0, 2.0], "b": [3.0, 4.0]})
    assert unwrap_vectors(numbers) is numbers
    mixed = table({"word": ["dog", "cat"], "vector": ROWS[:2].tolist()})
    assert_array_equal(Embeddings(mixed["word"], mixed["vector"])["cat"], ROWS[1])
    with pytest.raises(ValueError, match=r"as in table\['vector'\]"):
        as_rows(mixed, "X")


def test_tensors():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(ROWS, requires_grad=True)
    on_device = tensor.to("cuda" if torch.cuda.is_available() else "cpu")
    for vectors in tensor, on_device, tensor.bfloat16(), list(tensor.bfloat16()):
        assert_serves_as_rows(vectors)
