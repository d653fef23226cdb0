"""Fitted estimators as ``.npz`` files: a JSON header and plain arrays, with no pickle."""

from ._files import load_mapper, load_notes, save_mapper

__all__ = ["load_mapper", "load_notes", "save_mapper"]
