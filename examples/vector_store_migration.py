"""Move a Qdrant collection to a new embedding model, and keep searching throughout.

It runs offline: Qdrant's local mode needs no server (`pip install qdrant-client`), and the two
models are made up. Each sees the same texts through its own projection, the new one with less
noise. Put your own models in place of `old_model` and `new_model`.
"""

from uuid import UUID

import numpy as np
from qdrant_client import QdrantClient, models

from skcrossmap.io import load_mapper, save_mapper
from skcrossmap.migration import ResultMerger, compare_strategies

N_DOCUMENTS, N_QUERIES, N_TOPICS = 1000, 120, 24
DEPTH = 100  # Hits to take from each collection for a merge.
OLD_THRESHOLD = 0.5  # The application shows no hit below this score.

rng = np.random.default_rng(0)
# A "text" is a row of numbers here. Query i is a loose rewording of document i.
documents = rng.standard_normal((N_DOCUMENTS, N_TOPICS))
queries = documents[:N_QUERIES] + 0.8 * rng.standard_normal((N_QUERIES, N_TOPICS))
ids = [str(UUID(int=row)) for row in range(N_DOCUMENTS)]


def make_model(width, noise, offset):
    """A function from texts to vectors, which always gives a text the same vector."""
    projection = rng.standard_normal((N_TOPICS, width)) / np.sqrt(N_TOPICS)
    scramble = 100 * rng.standard_normal((N_TOPICS, width))
    return lambda texts: texts @ projection + noise * np.sin(texts @ scramble) + offset


old_model, new_model = make_model(32, noise=1.0, offset=0), make_model(48, noise=0.3, offset=1.5)
client = QdrantClient(":memory:")


def create(collection, width):
    vectors = models.VectorParams(size=width, distance=models.Distance.COSINE)
    client.create_collection(collection, vectors_config=vectors)


def add(collection, model, rows):
    points = models.Batch(ids=ids[rows], vectors=model(documents[rows]).tolist())
    client.upsert(collection, points)


def search(collection, vector, limit, threshold=None):
    """One query's hits, as (ids, scores)."""
    found = client.query_points(collection, vector.tolist(), limit=limit, score_threshold=threshold)
    return [point.id for point in found.points], [point.score for point in found.points]


def success_rate(find):
    """The share of the queries for which `find` puts the right document first."""
    return np.mean([find(query)[0][0] == ids[row] for row, query in enumerate(queries)])


create("old", 32)
add("old", old_model, slice(None))
client.update_collection_aliases(
    [models.CreateAliasOperation(create_alias={"collection_name": "old", "alias_name": "live"})]
)
before = success_rate(lambda query: search("live", old_model(query), 10))
hits_before = sum(len(search("live", q, DEPTH, OLD_THRESHOLD)[0]) for q in old_model(queries))

# 1. Decide, on a sample of the corpus that holds the documents with relevance labels.
sample = documents[:500]
vectors = old_model(sample), new_model(sample), old_model(queries), new_model(queries)
report = compare_strategies(*vectors, relevant=[(row, row) for row in range(N_QUERIES)])
print(report, end="\n\n")
if report.recommended != "re_embed":
    raise SystemExit("Re-embedding is not needed.")

# 2. Fit the merger once, and hand its file to every search server.
save_mapper(ResultMerger().fit(*vectors), "merger.npz")
merger = load_mapper("merger.npz")


def merged_search(query):
    old_query, new_query = old_model(query), new_model(query)
    old_hits, new_hits = search("old", old_query, DEPTH), search("new", new_query, DEPTH)
    re_embedded = [point.id for point in client.retrieve("new", old_hits[0], with_payload=False)]
    share = client.count("new").count / client.count("old").count
    return merger.merge(
        old_query, old_hits, new_query, new_hits, re_embedded=re_embedded, share=share
    )


# 3. Fill a second collection batch by batch. The old one stays whole, so that you can go back.
create("new", 48)
print(f"Right document first, with the old model: {before:.0%}")
during = []
for first in range(3):
    add("new", new_model, slice(first, None, 3))
    during.append(success_rate(merged_search))
    print(f"  merged, with {client.count('new').count:,} re-embedded: {during[-1]:.0%}")

# 4. Cut over: the collection, the model and the threshold change together.
client.update_collection_aliases(
    [
        models.DeleteAliasOperation(delete_alias={"alias_name": "live"}),
        models.CreateAliasOperation(create_alias={"collection_name": "new", "alias_name": "live"}),
    ]
)
new_threshold = merger.convert_threshold(OLD_THRESHOLD)
client.delete_collection("old")
after = success_rate(lambda query: search("live", new_model(query), 10))
hits_after = sum(len(search("live", q, DEPTH, new_threshold)[0]) for q in new_model(queries))
print(f"  after the cut-over: {after:.0%}")
print(f"A threshold of {OLD_THRESHOLD} let {hits_before} hits through.")
print(f"It becomes {new_threshold:.3f}, which lets {hits_after} through.")
