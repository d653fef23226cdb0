"""Check the paths of a job's outputs before the job begins."""

import os
from collections.abc import Iterable, Iterator

from ._atomic import PathLike, cannot_write, check_writable
from .formats._registry import side_files


def _files(paths: Iterable[PathLike | None]) -> Iterator[tuple[PathLike, object]]:
    """Each file that ``paths`` stand for, with an identity that sees through links."""
    for path in paths:
        if path is None:
            continue
        for file in [path, *side_files(path)]:
            if os.path.exists(file):
                status = os.stat(file)
                yield file, (status.st_dev, status.st_ino)
            else:
                yield file, os.path.normcase(os.path.realpath(file))


def check_outputs(
    outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None] = ()
) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or each other.

    Parameters
    ----------
    outputs, inputs : iterable of str, path-like or None
        A path also stands for its side files, as ``NAME.npy`` does for ``NAME.words``.
        ``None`` is skipped.

    Raises
    ------
    FileFormatError
    """
    taken = {identity: f"the input {path}" for path, identity in _files(inputs)}
    for path, identity in _files(outputs):
        check_writable(path)
        is_device = os.path.exists(path) and not os.path.isfile(path)
        if identity in taken and not is_device:
            raise cannot_write(
                path, f"it would overwrite {taken[identity]}. Choose another output path."
            )
        taken[identity] = f"the other output {path}"
