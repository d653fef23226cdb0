"""Write files so that a failure never costs the user one that was there."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..exceptions import FileFormatError

type PathLike = str | os.PathLike[str]

_MAX_NAME = 255  # bytes, on the common file systems
_MAX_LINKS = 40  # Linux follows no more symbolic links than this.


class _Change(NamedTuple):
    """A finished temporary file that is to become ``path``, or None if ``path`` is to go."""

    path: Path
    temporary: Path | None


_pending: ContextVar[list[_Change] | None] = ContextVar("pending", default=None)


def cannot_write(path: PathLike, cause: str) -> FileFormatError:
    """The error for a file that cannot be written."""
    return FileFormatError(f"Cannot write {path}: {cause}")


def _descriptor(path: PathLike) -> int | None:
    """The number of the open file that ``path`` stands for, as ``/dev/stdout`` stands for 1."""
    name = os.path.abspath(path)
    for _ in range(_MAX_LINKS):
        folder, base = os.path.split(name)
        if base.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(base)
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


def is_stream(path: PathLike) -> bool:
    """Whether ``path`` is a pipe, a device or an open file, which is written to, not replaced."""
    if not os.path.exists(path) or os.path.isdir(path):
        return False
    return not os.path.isfile(path) or _descriptor(path) is not None


def check_writable(path: PathLike) -> None:
    """Refuse a path at which no file can be written."""
    real = Path(os.path.realpath(path))
    if os.path.isdir(real) or os.fspath(path).endswith(("/", os.sep)):
        cause = "it names a folder, not a file"
    elif is_stream(path):
        return
    elif os.path.exists(path) and not os.access(path, os.W_OK):
        cause = "the file is read-only"
    elif not os.path.isdir(real.parent):
        cause = f"there is no folder {real.parent}"
    elif not os.access(real.parent, os.W_OK | os.X_OK):
        cause = f"the folder {real.parent} is read-only"
    elif len(os.fsencode(real.name)) > _MAX_NAME:
        cause = "the name is too long"
    else:
        return
    raise cannot_write(path, f"{cause}. Choose another output path.")


def _hidden_beside(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name[:40]}.{os.urandom(6).hex()}{suffix}")


def _back_up(path: Path) -> Path | None:
    """A second name for the file at ``path``, if there is one."""
    if not path.exists():
        return None
    backup = _hidden_beside(path, ".old")
    try:
        os.link(path, backup)
    except OSError:  # The file system has no hard links.
        shutil.copy2(path, backup)
    return backup


def _apply(path: Path, replacement: Path | None) -> None:
    if replacement is None:
        path.unlink(missing_ok=True)
        return
    try:
        os.replace(replacement, path)
    except OSError as error:
        error.filename, error.filename2 = str(path), None
        raise


def _commit(changes: list[_Change]) -> None:
    """Apply the changes in turn. If one fails, undo those before it."""
    backups: list[Path | None] = []
    undo: list[tuple[Path, Path | None]] = []
    try:
        for change in changes[:-1]:  # Nothing can fail after the last, so it needs no backup.
            backups.append(_back_up(change.path))
            _apply(*change)
            undo.append((change.path, backups[-1]))
        for change in changes[-1:]:
            _apply(*change)
        undo.clear()
    finally:
        for path, backup in reversed(undo):
            _apply(path, backup)
        for backup in filter(None, backups):
            backup.unlink(missing_ok=True)


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Save several files as one step: either all of them are replaced, or none is.

    Whatever this thread saves through `skcrossmap.io` inside the ``with`` block goes to temporary
    files. They take their names when the block ends without an error, so they cannot be read
    inside it. Pipes and devices are written at once.

    Returns
    -------
    context manager

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from skcrossmap import Embeddings
    >>> from skcrossmap.io import save_embeddings
    >>> with TemporaryDirectory() as folder, all_or_nothing():
    ...     save_embeddings(Embeddings(["dog"], [[0.5, 1.0]]), f"{folder}/en.vec")
    ...     save_embeddings(Embeddings(["hund"], [[1.0, 0.5]]), f"{folder}/de.vec")
    """
    with _collecting():
        yield


@contextmanager
def _collecting() -> Iterator[list[_Change]]:
    """Collect changes, and then commit them or hand them to the enclosing block."""
    enclosing = _pending.get()
    changes: list[_Change] = []
    token = _pending.set(changes)
    try:
        yield changes
        if enclosing is None:
            _commit(changes)
        else:
            enclosing.extend(changes)
            changes.clear()
    finally:
        _pending.reset(token)
        for change in changes:
            if change.temporary:
                change.temporary.unlink(missing_ok=True)


def _open_stream(path: PathLike) -> BinaryIO:
    descriptor = _descriptor(path)
    if descriptor is None:
        return open(path, "wb")
    if sys.stdout and not sys.stdout.closed:
        sys.stdout.flush()  # What was printed before comes first.
    # Opening the name again would empty a file that the shell opened for appending.
    return open(descriptor, "wb", closefd=False)


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Open a temporary binary file that takes the place of ``path`` if the block succeeds.

    A symbolic link is followed, and a file that is replaced keeps its permissions. Files that are
    written inside the block succeed or fail together with this one.
    """
    check_writable(path)
    real = Path(os.path.realpath(path))
    temporary = _hidden_beside(real, ".tmp")
    streamed = is_stream(path)
    with _collecting() as changes:
        try:
            if streamed:
                with _open_stream(path) as stream:
                    yield stream
            else:
                with open(temporary, "xb") as file:
                    if real.exists():
                        shutil.copymode(real, temporary)
                    yield file
        except OSError as error:
            if error.errno and error.filename in (None, str(temporary)):  # as on a full disk
                error.filename = os.fspath(path)
            raise
        finally:
            if not streamed:  # After its side files, so that the large file needs no backup.
                changes.append(_Change(real, temporary))


def atomic_remove(path: PathLike) -> None:
    """Delete a file, but only once the outputs that are being written have all succeeded."""
    with _collecting() as changes:
        changes.append(_Change(Path(path), None))
