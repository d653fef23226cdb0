"""Download and cache fastText's Wikipedia vectors and MUSE's dictionaries."""

import os
import re
import shutil
import socket
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal
from urllib.error import HTTPError
from urllib.request import urlopen

from .._dictionary import Dictionary
from .._embeddings import Embeddings
from .._utils.validation import check_number
from ..exceptions import FileFormatError
from ..io import load_dictionary, load_embeddings

_SERVER = "https://dl.fbaipublicfiles.com"
_SPLITS = {"train": ".0-5000", "test": ".5000-6500", "full": ""}
_EVERY_DIRECTION = ("de", "en", "es", "fr", "it", "pt")
_WITH_ENGLISH = (
    "af ar bg bn bs ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv mk ms nl no pl "
    "pt ro ru sk sl sq sv ta th tl tr uk vi zh"
)
_SILENCE_SECONDS = 60  # A server that sends nothing for this long is given up.
_FEWEST_PAIRS = 20  # An error message of a few lines can read as word pairs.


def fetch_fasttext(
    language: str, *, limit: int | None = 200_000, data_home: str | os.PathLike[str] | None = None
) -> Embeddings:
    """Download, once, fastText's 300-dimensional Wikipedia vectors of a language.

    The vectors are by Bojanowski, Grave, Joulin and Mikolov (2017), "Enriching Word Vectors with
    Subword Information", under the licence CC BY-SA 3.0.

    Parameters
    ----------
    language : str
        The code of the language's Wikipedia, such as ``"en"``, ``"de"`` or ``"roa_tara"``.
    limit : int or None, default=200_000
        Load this many of the most frequent words, or all with ``None``. The whole file is
        downloaded either way: gigabytes for a large Wikipedia.
    data_home : str or path-like, optional
        The cache folder. By default ``$SKCROSSMAP_DATA``, or else ``~/.cache/skcrossmap``.

    Returns
    -------
    Embeddings

    Raises
    ------
    OSError
        If the download fails, or is not a whole file of vectors. Nothing is cached then.

    Examples
    --------
    >>> from skcrossmap.datasets import fetch_fasttext
    >>> german = fetch_fasttext("de", limit=50_000)  # doctest: +SKIP
    """
    if not (isinstance(language, str) and re.fullmatch(r"[a-z]{2,3}(_[a-z]+)*|simple", language)):
        raise ValueError(
            f"language must be a lower-case Wikipedia code such as 'en' or 'de', got {language!r}."
        )
    if limit is not None:
        check_number(limit, "limit", 1, whole=True)
    path = _fetch(f"fasttext/vectors-wiki/wiki.{language}.vec", data_home, _check_vectors)
    return load_embeddings(path, limit)


def fetch_muse(
    source: str,
    target: str,
    *,
    split: Literal["train", "test", "full"] = "train",
    data_home: str | os.PathLike[str] | None = None,
) -> Dictionary:
    """Download, once, one of MUSE's bilingual dictionaries.

    The dictionaries are by Conneau, Lample, Ranzato, Denoyer and Jégou (2018), "Word Translation
    Without Parallel Data", under the licence CC BY-NC 4.0, which forbids commercial use.

    Parameters
    ----------
    source, target : str
        Two-letter codes: any two of de, en, es, fr, it and pt, or English and one of MUSE's
        other languages.
    split : {"train", "test", "full"}, default="train"
        The standard 5,000 training or 1,500 test source words, or the whole dictionary.
    data_home : str or path-like, optional
        The cache folder. By default ``$SKCROSSMAP_DATA``, or else ``~/.cache/skcrossmap``.

    Returns
    -------
    Dictionary

    Raises
    ------
    OSError
        If the download fails, or is not a dictionary. Nothing is cached then.

    Examples
    --------
    >>> from skcrossmap.datasets import fetch_muse
    >>> test = fetch_muse("en", "de", split="test")  # doctest: +SKIP
    """
    for code in source, target:
        if code not in _WITH_ENGLISH.split():
            raise ValueError(f"MUSE has no language {code!r}. Its codes are: {_WITH_ENGLISH}.")
    both = {source, target}
    if "en" not in both and len(both.intersection(_EVERY_DIRECTION)) < 2:
        raise ValueError(
            f"MUSE has no {source}-{target} dictionary. One side must be 'en', or the sides must "
            f"be two of {', '.join(_EVERY_DIRECTION)}."
        )
    if split not in tuple(_SPLITS):
        raise ValueError(f"split must be one of {tuple(_SPLITS)}, got {split!r}.")
    address = f"arrival/dictionaries/{source}-{target}{_SPLITS[split]}.txt"
    return load_dictionary(_fetch(address, data_home, _check_dictionary))


def _fetch(
    address: str, data_home: str | os.PathLike[str] | None, check: Callable[[Path], None]
) -> Path:
    """The cached copy of a file, which takes its name only once it has passed ``check``."""
    folder = Path(data_home or os.environ.get("SKCROSSMAP_DATA") or "~/.cache/skcrossmap")
    path, url = folder.expanduser() / Path(address).name, f"{_SERVER}/{address}"
    if path.is_file():
        return path

    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as staging:
        try:
            download = Path(staging, path.name)
            _download(url, download)
            check(download)
        except (OSError, HTTPException, FileFormatError) as error:
            cause = str(error).replace(staging + os.sep, "").rstrip(".")
            if isinstance(error, HTTPError):
                error.close()
                cause += ". Check the language code" if error.code in (403, 404) else ""
            raise OSError(
                f"Could not download {url}: {cause}. Nothing was cached. "
                f"A copy saved as {path} will be used instead."
            ) from error
        return download.replace(path)


def _download(url: str, path: Path) -> None:
    timeout = socket.getdefaulttimeout() or _SILENCE_SECONDS
    with urlopen(url, timeout=timeout) as response, path.open("wb") as file:
        shutil.copyfileobj(response, file)
        received, announced = file.tell(), int(response.headers.get("Content-Length", 0))
    if received < announced:
        raise OSError(f"the file is cut off after {received:,} of {announced:,} bytes")


def _count_lines(path: Path) -> int:
    """Count the lines of a file that must not stop inside one."""
    count, last = 0, b"\n"
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            count, last = count + chunk.count(b"\n"), chunk[-1:]
    if last != b"\n":
        raise FileFormatError("the file is cut off inside a line")
    return count


def _check_vectors(path: Path) -> None:
    with path.open("rb") as file:
        start = file.readline(60)
    if not (header := re.fullmatch(rb"([1-9]\d*) \d+\s+", start)):
        raise FileFormatError(f"the server sent no word vectors, but {start!r}")
    if (rows := _count_lines(path) - 1) < int(header[1]):
        raise FileFormatError(f"the file is cut off after {rows:,} of {int(header[1]):,} rows")


def _check_dictionary(path: Path) -> None:
    if len(load_dictionary(path)) < _FEWEST_PAIRS:
        raise FileFormatError("the server sent too few lines to be a dictionary")
    _count_lines(path)
