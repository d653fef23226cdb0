"""The product of two 8-bit matrices, through onnxruntime (the extra ``fast``)."""

import os
from functools import cache
from typing import Any

import numpy as np

from ..._utils.types import Array

ZERO_POINT = 128  # The left factor is unsigned, and stores x as x + 128.
_UINT8, _INT8, _INT32 = 2, 3, 6  # ONNX's numbers for these types


class PackedMatrix:
    """A right factor of signed bytes, laid out once for the processor's integer instructions.

    Parameters
    ----------
    codes : int8 ndarray of shape (n_features, n_columns)
        onnxruntime copies them.
    """

    def __init__(self, codes: Array) -> None:
        runtime = _import_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # The threads are ours.
        options.enable_cpu_mem_arena = False
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        weights = runtime.OrtValue.ortvalue_from_numpy(codes)
        options.add_external_initializers(["right"], [weights])
        self._session = runtime.InferenceSession(
            _model(*codes.shape), options, providers=["CPUExecutionProvider"]
        )

    def multiply(self, left: Array, out: Array) -> Array:
        """Write ``(left - ZERO_POINT) @ codes`` into ``out``: uint8 in, contiguous int32 out."""
        binding = self._session.io_binding()
        binding.bind_cpu_input("left", left)
        binding.bind_output("out", "cpu", 0, np.int32, out.shape, out.ctypes.data)
        self._session.run_with_iobinding(binding)
        return out


@cache
def is_available() -> bool:
    """Whether onnxruntime is installed, and multiplies bytes fast and exactly on this processor.

    On x86 it does with the VNNI instructions. With AVX2 alone it adds pairs of products in 16 bits,
    which saturates on the extreme values tried here. No other processor has been measured.
    """
    simd = np.show_config(mode="dicts").get("SIMD Extensions", {})
    if not {"AVX2", "X86_V3"} & {*simd.get("baseline", ()), *simd.get("found", ())}:
        return False
    try:
        _import_runtime()
    except ImportError:
        return False
    n_features, n_columns = 128, 64
    codes = np.tile(np.array([127, -127], np.int8), (n_features, n_columns // 2))
    matrix = PackedMatrix(codes)
    for n_rows in 1, 64:  # A single row may have its own routine.
        left = np.full((n_rows, n_features), 255, np.uint8)
        out = matrix.multiply(left, np.empty((n_rows, n_columns), np.int32))
        if (out != (255 - ZERO_POINT) * codes.sum(axis=0)).any():
            return False
    return True


@cache
def _import_runtime() -> Any:
    # Its official builds send telemetry and store a device id, unless this is set before it loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the program had loaded it already
    return onnxruntime


def _model(n_features: int, n_columns: int) -> bytes:
    """An ONNX model of one operator. The numbers are those of the fields in ``onnx.proto``.

    Writing these few bytes saves depending on the onnx package, and the time to import it.
    """

    def typed(name: str, element_type: int) -> bytes:
        return _message(name=(1, name), type=(2, _field(1, _field(1, element_type))))

    node = _message(
        input=(1, "left", "right", "zero"), output=(2, "out"), op_type=(4, "MatMulInteger")
    )
    zero = _message(data_type=(2, _UINT8), name=(8, "zero"), raw_data=(9, bytes([ZERO_POINT])))
    placeholder = _message(  # `add_external_initializers` fills it.
        dims=(1, n_features, n_columns),
        data_type=(2, _INT8),
        name=(8, "right"),
        external_data=(13, _message(key=(1, "location"), value=(2, "memory"))),
        data_location=(14, 1),
    )
    graph = _message(
        node=(1, node),
        name=(2, "product"),
        initializer=(5, placeholder, zero),
        input=(11, typed("left", _UINT8)),
        output=(12, typed("out", _INT32)),
    )
    return _message(
        ir_version=(1, 8), graph=(7, graph), opset_import=(8, _message(version=(2, 13)))
    )


def _message(**fields: tuple[Any, ...]) -> bytes:
    """A protocol buffer, from ``name=(field number, value, ...)``."""
    return b"".join(
        _field(number, value) for number, *values in fields.values() for value in values
    )


def _field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(8 * number) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(8 * number + 2) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    """Seven bits a byte, the lowest first. A byte's top bit says that more follow."""
    higher, lowest = divmod(value, 128)
    return bytes([lowest + 128]) + _varint(higher) if higher else bytes([lowest])
