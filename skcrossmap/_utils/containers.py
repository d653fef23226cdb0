"""Take vectors out of tensors and of data-frame columns, without importing their libraries."""

import sys
from typing import Any

import numpy as np

from .types import Array


def is_instance(data: Any, library: str, *class_names: str) -> bool:
    """``isinstance`` for the classes of a library that may not be installed.

    If the library has not been imported, ``data`` cannot be one of its objects.
    """
    module = sys.modules.get(library)
    return any(isinstance(data, getattr(module, name, ())) for name in class_names)


def frame_columns(data: Any) -> list[Any] | None:
    """The column names of a pandas, polars or Arrow table, or None for anything else."""
    if is_instance(data, "pandas", "DataFrame") or is_instance(data, "polars", "DataFrame"):
        return list(data.columns)
    if is_instance(data, "pyarrow", "Table", "RecordBatch"):
        return list(data.column_names)
    return None


def extract_vectors(data: Any) -> Any:
    """A tensor, or a column with a vector in each cell, as an array. All else is left as it is."""
    if is_instance(data, "torch", "Tensor"):
        return _from_tensor(data)
    if is_instance(data, "pyarrow", "Array", "ChunkedArray"):
        return _from_arrow(data)
    if is_instance(data, "polars", "Series"):
        return _from_polars(data)
    if is_instance(data, "pandas", "Series"):
        return _from_pandas(data)
    if isinstance(data, np.ndarray):
        return _from_cells(data)
    if isinstance(data, list | tuple) and data and is_instance(data[0], "torch", "Tensor"):
        return np.array([extract_vectors(row) for row in data])
    if names := frame_columns(data):
        return _from_frame(data, names)
    return data


def _from_tensor(tensor: Any) -> Array:
    torch = sys.modules["torch"]
    tensor = tensor.detach().cpu()
    in_numpy = torch.float16, torch.float32, torch.float64
    if tensor.is_floating_point() and tensor.dtype not in in_numpy:
        tensor = tensor.float()  # float32 holds every bfloat16 and float8 exactly.
    return tensor.numpy()


def _from_frame(frame: Any, names: list[Any]) -> Any:
    """The vectors of a frame whose one column holds them. A frame of numbers stays a frame."""
    if is_instance(frame, "pandas", "DataFrame"):
        types = frame.dtypes
        nested = [name for name, dtype in types.items() if dtype.kind in "OV"]
    elif is_instance(frame, "polars", "DataFrame"):
        nested = [name for name, dtype in frame.schema.items() if dtype.is_nested()]
    else:
        nested = [field.name for field in frame.schema if _is_arrow_list(field.type)]
    for name in nested:
        vectors = extract_vectors(frame[name])
        if isinstance(vectors, np.ndarray) and vectors.ndim > 1:
            if len(names) == 1:
                return vectors
            raise ValueError(
                f"The table has vectors in its column {name!r}, beside other columns: "
                f"pass that column alone, as in table[{name!r}]."
            )
    return frame


def _is_arrow_list(arrow_type: Any) -> bool:
    storage = getattr(arrow_type, "storage_type", arrow_type)  # as of a fixed-shape tensor
    return hasattr(storage, "value_field")


def _from_arrow(column: Any) -> Any:
    if not _is_arrow_list(column.type) or not len(column):
        return column
    if is_instance(column, "pyarrow", "ChunkedArray"):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    column = getattr(column, "storage", column)
    _check_lengths(column.value_lengths().fill_null(0).to_numpy())
    return column.flatten().to_numpy(zero_copy_only=False).reshape(len(column), -1)


def _from_polars(column: Any) -> Any:
    polars = sys.modules["polars"]
    if not len(column) or column.dtype not in (polars.List, polars.Array):
        return column
    if column.dtype == polars.List:
        lengths = column.list.len().fill_null(0).to_numpy()
        _check_lengths(lengths)
        return column.list.to_array(int(lengths[0])).to_numpy()
    _check_lengths(np.where(column.is_null().to_numpy(), 0, column.dtype.size))
    return column.to_numpy()


def _from_pandas(column: Any) -> Any:
    if _is_arrow_list(getattr(column.dtype, "pyarrow_dtype", None)):
        return _from_arrow(sys.modules["pyarrow"].array(column))
    if column.dtype != object:
        return column
    vectors = _from_cells(column.to_numpy())
    return vectors if vectors.ndim > 1 else column


def _is_vector(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0


def _from_cells(cells: Array) -> Array:
    """Stack an array of objects, if they are vectors."""
    if cells.dtype != object or cells.ndim != 1 or not any(map(_is_vector, cells)):
        return cells
    _check_lengths(np.array([len(cell) if _is_vector(cell) else 0 for cell in cells]))
    if is_instance(cells[0], "torch", "Tensor"):
        return extract_vectors(cells.tolist())
    return np.array(cells.tolist())


def _check_lengths(lengths: Array) -> None:
    """Refuse a column in which a vector is missing, or is not as long as the first."""
    if not lengths.all():
        raise ValueError(
            f"Row {lengths.argmin()} of the column has no vector: drop the rows without one."
        )
    odd = np.flatnonzero(lengths != lengths[0])
    if len(odd):
        raise ValueError(
            f"The vectors in the column differ in length: row 0 has {lengths[0]} numbers, "
            f"and row {odd[0]} has {lengths[odd[0]]}."
        )
