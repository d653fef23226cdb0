"""Model migration on SciFact: the maps beside their peers, the merge, thresholds and times."""

import os
import subprocess
import warnings
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from harness import DATA, SCRATCH, SKCROSSMAP, best, clock, command, table, timed
from sklearn.metrics import ndcg_score
from sklearn.metrics.pairwise import cosine_similarity

from skcrossmap import IndexMapper, LeastSquaresMapper
from skcrossmap.migration import ResultMerger, compare_strategies
from skcrossmap.search import Index

UPGRADES = [("minilm", "e5"), ("multiqa", "e5"), ("multiqa", "minilm")]
HEADINGS = [f"{old} to {new}" for old, new in UPGRADES]
RELEVANT = np.loadtxt(DATA / "scifact.relevant.tsv", int, skiprows=1)
N_PAIRS, N_SAMPLES, DEPTH = 1000, 3, 100


@cache
def load(model, kind):
    return np.load(DATA / f"scifact.{model}.{kind}.npy").astype(np.float32)


def vectors(old, new):
    """The old and the new documents, then the old and the new queries."""
    return [load(model, kind) for kind in ("documents", "queries") for model in (old, new)]


def shuffled(kind, seed):
    return np.random.default_rng(seed).permutation(len(load("e5", kind)))


def ndcg(found):
    """nDCG@10 of every query's top 10, by scikit-learn, as a check on the library's own."""
    gains = np.zeros((len(found), len(load("e5", "documents"))), bool)
    gains[tuple(RELEVANT.T)] = True
    listed = np.take_along_axis(gains, found[:, :10], axis=1)
    n_missed = gains.sum(axis=1) - listed.sum(axis=1)
    missed = np.arange(10) < n_missed[:, None]  # They follow the list, and count for the ideal.
    order = np.tile(-np.arange(20), (len(found), 1))
    return ndcg_score(np.hstack([listed, missed]), order, k=10, ignore_ties=True)


def top(queries, documents):
    return Index(documents).search(queries, 10)[0]


def both_ways(figures):
    """A cell for each upgrade, from figures of shape (upgrade, sample, direction)."""
    return [", ".join(f"{mean:.3f}" for mean in cell) for cell in np.mean(figures, axis=1)]


def for_each_sample(measure):
    return [
        [measure(shuffled("documents", seed)[:N_PAIRS], *vectors(*up)) for seed in range(N_SAMPLES)]
        for up in UPGRADES
    ]


def maps_on_documents():
    for kind in IndexMapper, LeastSquaresMapper:

        def measure(rows, old, new, _, queries, kind=kind):
            mapped = kind().fit(new[rows], old[rows]).predict(queries)
            converted = kind().fit(old[rows], new[rows]).predict(old)
            return ndcg(top(mapped, old)), ndcg(top(queries, converted))

        yield f"`{kind.__name__}()`", *both_ways(for_each_sample(measure))


def maps_with_queries():
    """Each half of the queries is scored by a map that saw some of the other half."""
    halves = np.array_split(np.arange(len(load("e5", "queries"))), 2)
    for n_queries, paired in (30, False), (500, False), (100, True), (500, True):

        def measure(rows, old, new, old_queries, queries, n_queries=n_queries, paired=paired):
            mapped, converted = [], []
            for scored, others in halves, halves[::-1]:
                known = np.random.default_rng(rows[0]).permutation(others)[:n_queries]
                ours, theirs = queries[known], old_queries[known] if paired else None
                back = IndexMapper().fit(
                    new[rows], old[rows], source_queries=ours, target_queries=theirs
                )
                forth = IndexMapper().fit(
                    old[rows], new[rows], source_queries=theirs, target_queries=ours
                )
                mapped.append(top(back.predict(queries[scored]), old))
                converted.append(top(queries[scored], forth.predict(old)))
            return ndcg(np.vstack(mapped)), ndcg(np.vstack(converted))

        models = "both models" if paired else "the new model"
        yield (
            f"`IndexMapper()`, {n_queries} queries of {models}",
            *both_ways(for_each_sample(measure)),
        )


def peer_maps():
    if "BENCH_ADAPTERS" not in os.environ:
        return
    python = Path(os.environ["BENCH_ADAPTERS"], "bin", "python")
    script, inputs, outputs = Path(__file__).with_name("adapters.py"), "in.npz", "out.npz"

    def measure(rows, old, new, _, queries):
        np.savez(SCRATCH / inputs, rows=rows, old=old, new=new, queries=queries)
        subprocess.run(
            [python, script, inputs, outputs], cwd=SCRATCH, check=True, stdout=subprocess.DEVNULL
        )
        with np.load(SCRATCH / outputs) as results:
            return {
                name: (
                    ndcg(top(rows[: len(queries)], old)),
                    ndcg(top(queries, rows[len(queries) :])),
                )
                for name, rows in results.items()
            }

    figures = for_each_sample(measure)
    for name in figures[0][0]:
        yield name, *both_ways([[sample[name] for sample in upgrade] for upgrade in figures])


def strategies():
    reports, without_old, few_pairs = [], [], []
    for upgrade in UPGRADES:
        old, new, old_queries, new_queries = vectors(*upgrade)
        reports.append(compare_strategies(old, new, old_queries, new_queries, RELEVANT))
        without_old.append(compare_strategies(old, new, None, new_queries, RELEVANT))
        few_pairs.append(compare_strategies(old, new, None, new_queries, RELEVANT, n_pairs=N_PAIRS))
    for name in reports[0].ndcg:
        yield name, *(f"{report.ndcg[name]:.3f}" for report in reports)
    for name in "map_queries", "convert_documents", "rescore":
        yield f"{name}, old model gone", *(f"{report.ndcg[name]:.3f}" for report in without_old)
    yield f"the same, {N_PAIRS:,} pairs", *(f"{one.ndcg['rescore']:.3f}" for one in few_pairs)
    yield "recommended", *(report.recommended for report in reports)


def merged_search():
    """The mean over five orders of backfill, and the worst of them."""
    shares = 0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 1
    columns = []
    for upgrade in UPGRADES:
        old, new, old_queries, new_queries = vectors(*upgrade)
        merger = ResultMerger().fit(old[::5], new[::5])
        old_hits = Index(old).search(old_queries, DEPTH)
        columns.append([])
        for share in shares:
            figures = []
            for seed in range(5):
                done = shuffled("documents", seed)[: round(share * len(old))]
                new_hits = None
                if len(done):
                    rows, scores = Index(new[done]).search(new_queries, DEPTH)
                    new_hits = done[rows], scores
                hits = old_queries, old_hits, new_queries, new_hits
                figures.append(ndcg(merger.merge(*hits, re_embedded=done, share=share)[0]))
            columns[-1].append(f"{np.mean(figures):.3f} ({min(figures):.3f})")
    for share, *cells in zip(shares, *columns, strict=True):
        yield f"merged, {share:.0%} re-embedded", *cells


def thresholds():
    """New hits over old hits on held-out queries: the mean and spread over 20 splits."""
    hits_per_query, columns = (1, 10, 100), []
    for upgrade in UPGRADES:
        old, new, old_queries, new_queries = vectors(*upgrade)
        old_scores = cosine_similarity(old_queries, old)
        new_scores = cosine_similarity(new_queries, new)
        limits = np.quantile(old_scores, [1 - hits / len(old) for hits in hits_per_query])
        ratios = []
        for seed, order in product(range(10), (1, -1)):
            known, held_out = np.array_split(shuffled("queries", seed), 2)[::order]
            rows = shuffled("documents", seed)[:N_PAIRS]
            merger = ResultMerger().fit(
                old[rows], new[rows], old_queries[known], new_queries[known]
            )
            before, after = old_scores[held_out], new_scores[held_out]
            ratios.append(
                [np.sum(after >= merger.convert_threshold(t)) / np.sum(before >= t) for t in limits]
            )
        columns.append([f"{np.mean(r):.2f} ± {np.std(r):.2f}" for r in np.transpose(ratios)])
    for hits, *cells in zip(hits_per_query, *columns, strict=True):
        yield f"{hits} a query", *cells


def times():
    for width in 384, 1536:
        rng = np.random.default_rng(0)
        old, noise = rng.standard_normal((2, 11_000, width), np.float32)
        new = old[:, ::-1] + noise
        arrays = old[1000:], new[1000:], old[:1000], new[:1000]
        files = [SCRATCH / f"{number}.npy" for number in range(4)]
        for file, rows in zip(files, arrays, strict=True):
            np.save(file, rows)
        options = "--old-queries", files[2], "--new-queries", files[3]
        seconds = command(*SKCROSSMAP, "migrate-report", *files[:2], *options)[1]
        yield (
            f"`migrate-report`, 10,000 documents, 1,000 queries, {width} dimensions",
            clock(seconds),
        )

        merger, done = ResultMerger().fit(old[:1000], new[:1000]), set(range(5000))
        old_hits = [part[0] for part in Index(old).search(old[:1], DEPTH)]
        new_hits = [part[0] for part in Index(new[:5000]).search(new[:1], DEPTH)]

        def merge(hits=(old[0], old_hits, new[0], new_hits), merger=merger, done=done):
            merger.merge(*hits, re_embedded=done, share=0.5)

        yield f"`merge`, one query, {width} dimensions", clock(best(merge, repeat=100)[0])


def wide_fit():
    old, noise = np.random.default_rng(0).standard_normal((2, N_PAIRS, 3072), np.float32)
    warnings.filterwarnings("ignore", ".* too few to fix a map")
    seconds = timed(lambda: IndexMapper().fit(old, old[:, ::-1] + noise))[1]
    yield f"`IndexMapper.fit`, {N_PAIRS:,} pairs, 3,072 dimensions", clock(seconds)


table(["nDCG@10", *HEADINGS], strategies, merged_search)
table(
    ["Mapped queries, converted documents", *HEADINGS],
    maps_on_documents,
    maps_with_queries,
    peer_maps,
)
table(["Hits under the old threshold", *HEADINGS], thresholds)
table(["Work", "Time"], times, wide_fit)
