"""Files that are mistaken for vector files, or that hold vectors in a format that is not read."""

import codecs
import re

from .._streams import refusal, refuse_web_page, wrong_encoding
from ._contract import ReadOptions, Source, VectorFormat
from ._file import VectorFile
from .word2vec_text import HEADER

_TORCH = (
    "this is a PyTorch file, and loading one can run code. Save the tensor as an array: "
    "numpy.save(..., torch.load(path, weights_only=True).float().numpy())."
)
_FASTTEXT = (
    "not a file of vectors. Use the .vec file published with it, or convert it: "
    "Embeddings.from_gensim(gensim.models.fasttext.load_facebook_vectors(path))."
)
_RAW = (
    "this is neither text nor a known format. If it holds raw floats, it does not say their width: "
    "use numpy.save(..., numpy.fromfile(path, 'float32').reshape(-1, width))."
)

# What a file starts with, and what to tell its user. The first match counts.
_KNOWN = {
    rb"\xba\x16\x4f\x2f": f"this is a fastText model, {_FASTTEXT}",
    rb"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46": _TORCH,
    rb"\x80[\x02-\x05](\x95.{4}\0{4}|[]}(c])": "this is a pickle, such as a gensim model, and "
    "loading one runs code. If you trust it, open it with gensim and use Embeddings.from_gensim.",
    rb"\x93NUMPY": "a .npy file is memory-mapped, so it must be unpacked and have the suffix .npy.",
    rb"PAR1\x15|ARROW1\0\0": "a Parquet or Arrow table must be a plain file. Unpack or save it.",
    rb".{257}ustar[\0 ]": "this is a tar archive. Unpack it, and give the file of vectors inside.",
    rb"\x28\xb5\x2f\xfd": "this is compressed with Zstandard. Unpack it with `unzstd`.",
    rb"7z\xbc\xaf|Rar!\x1a": "this is a 7-Zip or RAR archive. Unpack it.",
    rb'.{4}\0{4}\{\s*"': "this is a safetensors file. Save the tensor as an array: "
    "numpy.save(..., safetensors.numpy.load_file(path)[name]).",
    rb"\x89HDF": "this is an HDF5 file. Save the vectors as an array: "
    "numpy.save(..., h5py.File(path)[name]).",
    rb"SQLite format 3\0": "this is an SQLite database. Export the vectors as Parquet or CSV.",
    rb"\xd0\xcf\x11\xe0": "this is a spreadsheet or an office document. Save it as UTF-8 CSV.",
    rb"I[xwH][A-Za-z0-9]{2}..\0\0": "this is a faiss index. Save its vectors as an array: "
    "numpy.save(..., faiss.read_index(path).reconstruct_n()).",
    # Before its magic number, fastText began with its settings: twelve small int32.
    rb"(..\0\0){6}([\1-\3]\0\0\0){2}": f"this is an old fastText model, {_FASTTEXT}",
    rb"(\d+ \d+\s+)?\S+( \d+:[-+]?[\d.]+(e[-+]?\d+)?)+ *(\r|\n|\Z)": "these are sparse rows, "
    "index:value, and vectors must be dense. Reduce them first, as with "
    "sklearn.decomposition.TruncatedSVD, or write every coordinate.",
}

# Raw floats hold control characters within a few numbers, and text hardly ever does.
_CONTROL_CHARACTER = re.compile(rb"[\1-\10\16-\37]")
_MOST_CONTROL_IN_TEXT = 0.02  # A tenth of random bytes are such characters.


def _looks_binary(head: bytes) -> bool:
    start = head.lstrip(b"\r\n")[:4096]
    n_control = len(_CONTROL_CHARACTER.findall(start))
    tolerated = max(_MOST_CONTROL_IN_TEXT * len(start), 3)  # A short file may hold an odd word.
    return b"\0" in start.partition(b"\n")[0] or n_control > tolerated


def _cause(file: VectorFile) -> str | None:
    if any(name.endswith("data.pkl") for name in file.zip_names):
        return _TORCH
    refuse_web_page(file.path, file.head)
    for start, cause in _KNOWN.items():
        if re.match(start, file.head, re.DOTALL):
            return cause
    if file.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise wrong_encoding(file.path, file.encoding, 1)
    if not HEADER.match(file.head) and _looks_binary(file.head):
        return _RAW
    return None


class Unsupported(VectorFormat):
    """Formats that are only named, each with its remedy."""

    name = "unsupported"

    def recognises(self, file: VectorFile) -> bool:
        return _cause(file) is not None

    def read(self, file: VectorFile, options: ReadOptions) -> Source:
        raise refusal(file.path, _cause(file) or _RAW)
