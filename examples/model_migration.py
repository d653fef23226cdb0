"""Find out, on your own texts, whether and how to move to a new embedding model.

It embeds a sample of documents and queries with both models, and prints the report of
`compare_strategies`. Embedding needs `pip install sentence-transformers`.
"""

from argparse import ArgumentParser
from hashlib import sha256
from pathlib import Path

import numpy as np

from skcrossmap.migration import compare_strategies

parser = ArgumentParser(description=__doc__)
parser.add_argument("documents", type=Path, help="a UTF-8 file with one document a line")
parser.add_argument("queries", type=Path, help="a UTF-8 file with one query a line")
parser.add_argument(
    "--relevant", type=Path, help="a query's and a document's line number, from 0, on each line"
)
parser.add_argument("--old", default="sentence-transformers/all-MiniLM-L6-v2", metavar="MODEL")
parser.add_argument("--new", default="intfloat/e5-small-v2", metavar="MODEL")
for age in "old", "new":
    parser.add_argument(
        f"--{age}-prefixes",
        nargs=2,
        metavar=("QUERY", "DOCUMENT"),
        help="as in production (default: 'query: ' and 'passage: ' for E5 models, else none)",
    )
parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keep the vectors for a rerun")
args = parser.parse_args()


def read_texts(path):
    texts = path.read_text(encoding="utf-8-sig").rstrip().split("\n")
    for number, text in enumerate(texts, 1):
        if not text.strip():  # Skipping it would shift the line numbers that the labels use.
            parser.error(f"line {number} of {path} is blank")
    return texts


def embed(model, prefix, texts):
    texts = [prefix + text for text in texts]
    name = sha256("\n".join([model, *texts]).encode()).hexdigest()[:16]
    path = args.cache and args.cache / f"{name}.npy"
    if path and path.exists():
        return np.load(path)
    from sentence_transformers import SentenceTransformer

    vectors = SentenceTransformer(model).encode(texts)
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, vectors)
    return vectors


def embed_both(model, prefixes):
    """One model's documents and queries."""
    is_e5 = "e5" in Path(model).name.split("-")
    query_prefix, document_prefix = prefixes or (("query: ", "passage: ") if is_e5 else ("", ""))
    return embed(model, document_prefix, documents), embed(model, query_prefix, queries)


documents, queries = read_texts(args.documents), read_texts(args.queries)
relevant = np.loadtxt(args.relevant, ndmin=2) if args.relevant else None
old_documents, old_queries = embed_both(args.old, args.old_prefixes)
new_documents, new_queries = embed_both(args.new, args.new_prefixes)
report = compare_strategies(old_documents, new_documents, old_queries, new_queries, relevant)
print(report)
