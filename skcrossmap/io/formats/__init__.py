"""The formats of vector files: one module for each, and one table that lists them.

To add a format, subclass `VectorFormat` and insert an instance at the front of `FORMATS`.
"""

from ._contract import Block, ReadOptions, Source, TableRows, VectorFormat
from ._file import VectorFile
from ._registry import FORMATS, check_vector_output, holds_word_vectors

__all__ = [
    "FORMATS",
    "Block",
    "ReadOptions",
    "Source",
    "TableRows",
    "VectorFile",
    "VectorFormat",
    "check_vector_output",
    "holds_word_vectors",
]
