"""A failure never costs the user a file that was there."""

import errno
import os
import threading

import pytest

from skcrossmap import Dictionary, Embeddings
from skcrossmap.exceptions import FileFormatError
from skcrossmap.io import all_or_nothing, check_outputs, save_dictionary, save_embeddings
from skcrossmap.io._atomic import atomic_write

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and permissions")
DOG = Embeddings(["dog"], [[1.5]])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fail_to_rename(monkeypatch, name):
    """Act as Windows does toward a file that is memory-mapped."""
    replace = os.replace

    def locked(source, destination):
        if os.path.basename(destination) == name:
            raise PermissionError(errno.EACCES, "Access is denied", source)
        replace(source, destination)

    monkeypatch.setattr(os, "replace", locked)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "Disk full")])
def test_an_interrupted_write_leaves_the_old_file(tmp_path, failure):
    (path := tmp_path / "a").write_text("old")
    with pytest.raises(type(failure)) as caught, atomic_write(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_text() == "old"  # what a kill would leave
        raise failure
    assert path.read_text() == "old" and os.listdir(tmp_path) == ["a"]
    assert getattr(caught.value, "filename", str(path)) == str(path)


@posix
def test_permissions_and_links_are_kept(tmp_path):
    (usual := tmp_path / "usual").touch()
    (private := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(private)
    for path in link, tmp_path / "new":
        with atomic_write(path) as file:
            file.write(b"new")
    assert link.is_symlink() and private.read_text() == "new"
    assert private.stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "new").stat().st_mode == usual.stat().st_mode


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    given = Embeddings(["a"], [[1.5]])
    threading.Thread(target=save_embeddings, args=[given, pipe], daemon=True).start()
    assert pipe.read_text() == "1 1\na 1.5\n" and pipe.is_fifo()


@posix
@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["."], "names a folder"),
        (["new/"], "names a folder"),
        (["missing/a.vec"], "no folder"),
        (["in.npy/a.vec"], "no folder"),
        (["a" * 300], "too long"),
        (["a.vec", "./a.vec"], "other output"),
        (["a.npy", "a.words"], "other output"),
        (["in.npy"], "the input in.npy"),
        (["soft"], "the input in.npy"),
        (["hard"], "the input in.npy"),
        (["in.words"], "the input in.words"),
        (["list.npy"], "the input list.words"),
    ],
)
def test_check_outputs(tmp_path, monkeypatch, outputs, message):
    monkeypatch.chdir(tmp_path)
    inputs = ["in.npy", "list.words", None]
    for name in "in.npy", "in.words", "list.words", "old.vec":
        (tmp_path / name).touch()
    os.symlink("in.npy", "soft")
    os.link("in.npy", "hard")
    check_outputs(["old.vec", "new.npy", None], inputs)
    with pytest.raises(FileFormatError, match=message):
        check_outputs(outputs, inputs)


@posix
def test_an_open_file_is_appended_to(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("ab", buffering=0) as file:
        (stdout := tmp_path / "stdout").symlink_to(f"/dev/fd/{file.fileno()}")
        save_embeddings(DOG, stdout)
        file.write(b"later\n")
    assert log.read_text() == "earlier\n1 1\ndog 1.5\nlater\n"


def test_several_outputs_appear_together(tmp_path):
    (tmp_path / "a.vec").write_text("old")
    with all_or_nothing():
        save_embeddings(DOG, tmp_path / "a.vec")
        save_dictionary(Dictionary([("dog", "Hund")]), tmp_path / "b.tsv")
        assert (tmp_path / "a.vec").read_text() == "old" and not (tmp_path / "b.tsv").exists()
    assert contents(tmp_path) == {"a.vec": b"1 1\ndog 1.5\n", "b.tsv": b"dog\tHund\n"}


def test_a_later_failure_keeps_the_earlier_output(tmp_path):
    (tmp_path / "a.vec").write_text("old")
    with pytest.raises(FileFormatError, match="NaN"), all_or_nothing():
        save_embeddings(DOG, tmp_path / "a.vec")
        save_embeddings(Embeddings(["dog"], [[float("nan")]]), tmp_path / "b.vec")
    assert contents(tmp_path) == {"a.vec": b"old"}


@pytest.mark.parametrize("locked", ["a.npy", "a.words", "b.vec"])
def test_a_failed_rename_undoes_the_others(tmp_path, monkeypatch, locked):
    for name in "a.npy", "a.words", "b.vec":
        (tmp_path / name).write_text("old")
    before = contents(tmp_path)
    fail_to_rename(monkeypatch, locked)
    with pytest.raises(PermissionError, match=locked), all_or_nothing():
        for name in "new.vec", "a.npy", "b.vec":
            save_embeddings(DOG, tmp_path / name)
    assert contents(tmp_path) == before


def test_words_stay_if_their_array_cannot_be_replaced(tmp_path, monkeypatch):
    save_embeddings(Embeddings(["cat"], [[2.0]]), tmp_path / "a.npy")
    before = contents(tmp_path)
    fail_to_rename(monkeypatch, "a.npy")
    with pytest.raises(PermissionError):
        save_embeddings(DOG, tmp_path / "a.npy")
    assert contents(tmp_path) == before
