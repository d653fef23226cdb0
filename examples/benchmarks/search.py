"""Exact search, beside the bare GEMM, faiss, scikit-learn, gensim and an earlier release."""

import os
import sys
from functools import cache, partial
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numpy as np
from harness import (
    DATA,
    HAS_GENSIM,
    best,
    clock,
    fitted,
    planted,
    product,
    space,
    table,
    task,
    timed,
    versus,
)
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_info

import skcrossmap as sk
from skcrossmap.search import CSLS, Index, nearest


def load_release(checkout):
    """The package of another checkout, under another name, so that the two can take turns."""
    spec = spec_from_file_location("release", Path(checkout, "skcrossmap", "__init__.py"))
    sys.modules["release"] = package = module_from_spec(spec)
    spec.loader.exec_module(package)
    return package


BLAS_KERNELS = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
PACKAGES = [sk]
if "BENCH_RELEASE" in os.environ:
    PACKAGES.append(load_release(os.environ["BENCH_RELEASE"]))


def search_of(package):
    return import_module(f"{package.__name__}.search")


def beside(work, ours, others, repeat=3):
    """Rows for one piece of work, timed in turns with the ``others``, a dictionary by name."""
    mine, *theirs = best(ours, *others.values(), repeat=repeat)
    if not others:
        yield work, clock(mine), "", "", ""
    for number, (name, seconds) in enumerate(zip(others, theirs, strict=True)):
        yield versus("" if number else work, mine, name, seconds)


def beside_release(work, run, others=None, repeat=3):
    """`beside`, for ``run(package)``."""
    earlier = {"the release": partial(run, PACKAGES[1])} if len(PACKAGES) > 1 else {}
    yield from beside(work, partial(run, sk), earlier | (others or {}), repeat)


@cache
def mapped():
    """Both spaces through the multi-step map of MUSE, and the test words' rows."""
    en, de, train, test = task("MUSE en-de")
    mapper = fitted(sk.MultiStepMapper(), en, de, train)
    sources, targets = normalize(mapper.transform(en)), normalize(mapper.transform_target(de))
    return sources, targets, sources[np.unique(test.indices(en, de)[0])]


@cache
def translation_inputs(package):
    """A mapper, both spaces and the test dictionary, in the package's own classes."""
    *spaces, train, test = task("MUSE en-de")
    en, de = (package.Embeddings(side.words, side.vectors) for side in spaces)
    mapper = fitted(package.MultiStepMapper(), en, de, package.Dictionary(train))
    return mapper, en, de, package.Dictionary(test)


def by_cosine():
    _, targets, queries = mapped()
    index, gemm = Index(targets), {"bare GEMM": partial(product, queries, targets)}
    index.search(queries, 10)
    work = f"top 10 of {len(queries):,} in {len(targets):,}, prepared `Index`"
    yield from beside(work, partial(index.search, queries, 10), gemm, repeat=5)
    yield from beside_release(
        "the same from cold, `nearest`", lambda p: search_of(p).nearest(queries, targets, 10), gemm
    )


def peers():
    # faiss brings an older OpenBLAS, which takes a new processor for an old one unless it is told.
    for kernel in BLAS_KERNELS:
        os.environ["OPENBLAS_CORETYPE"] = kernel
    import faiss

    _, targets, queries = mapped()
    index, flat = Index(targets), faiss.IndexFlatIP(targets.shape[1])
    flat.add(targets)
    brute = NearestNeighbors(n_neighbors=10, algorithm="brute").fit(targets)

    def flat_search(blas_threshold, block):
        faiss.cvar.distance_compute_blas_threshold = blas_threshold
        faiss.cvar.distance_compute_blas_database_bs = block
        return timed(partial(flat.search, queries, 10))[1]

    # faiss multiplies through BLAS only above a threshold, so try its default and force BLAS too.
    default = faiss.cvar.distance_compute_blas_threshold
    theirs = min(flat_search(*settings) for settings in [(default, 1024), (1, 1024), (1, 8192)])
    ours = best(partial(index.search, queries, 10), repeat=4)[0]
    yield versus("top 10, prepared `Index`", ours, "faiss flat, at its best", theirs)
    yield versus("", ours, "scikit-learn", best(partial(brute.kneighbors, queries), repeat=1)[0])


def one_word():
    if not HAS_GENSIM:
        return

    def median(function, words):
        return np.median([timed(partial(function, word))[1] for word in words])

    keyed, words = space("de").to_gensim(), space("en").words[3000:30_000:900]
    keyed.fill_norms()
    for retrieval in "nn", "csls":
        ours, *earlier = (
            median(package.Translator(*translation_inputs(package)[:3], retrieval).translate, words)
            for package in PACKAGES
        )
        gensim = median(partial(keyed.most_similar, topn=5), keyed.index_to_key[:50])
        yield versus(f"one new word, warm, `{retrieval}`", ours, "gensim `most_similar`", gensim)
        yield from (versus("", ours, "the release", seconds) for seconds in earlier)


def evaluation():
    def evaluate(package):
        *inputs, test = translation_inputs(package)
        package.Translator(*inputs, "csls").evaluate(test)

    for package in PACKAGES:
        translation_inputs(package)
    yield from beside_release("evaluation by CSLS from cold", evaluate, repeat=1)


def corrections():
    sources, targets, queries = mapped()

    def from_cold(rule, asked, package):
        getattr(search_of(package), rule)(sources, targets, copy=False).search(asked)

    for rule, asked in ("CSLS", queries), ("InvertedSoftmax", queries), ("CSLS", sources[:20_000]):
        work = f"`{rule}`, top 1 of {len(asked):,}, from cold"
        yield from beside_release(work, partial(from_cold, rule, asked), repeat=1)


def other_inputs():
    """Vectors that took no part in tuning."""

    def inputs():
        russian = space("ru").vectors
        yield "Russian", russian[::133], russian
        documents = np.float32(np.load(DATA / "scifact.e5.documents.npy"))
        yield "SciFact, e5", np.load(DATA / "scifact.e5.queries.npy"), documents
        copies = np.random.default_rng(0).integers(200, size=100_000)
        yield "200 distinct vectors", russian[:1000], russian[copies]
        for width in 1024, 3072:
            queries, candidates = planted(20_000, width)
            yield "planted", queries[:1000], candidates
        yield "small", russian[:100], russian[:2000]

    def search(queries, candidates, package):
        search_of(package).nearest(queries, candidates, 10)

    for name, queries, candidates in inputs():
        work = "`nearest`, {}: {:,} in {:,} x {:,}".format(name, len(queries), *candidates.shape)
        yield from beside_release(work, partial(search, queries, candidates))


def growth():
    def seconds(n):
        X, y = planted(n, 300)
        works = partial(nearest, X[-1000:], y, 10), lambda: CSLS(X, y, copy=False).search(X[-1000:])
        return best(*works, repeat=1 if n > 200_000 else 2)

    small, large = seconds(200_000), seconds(2_000_000)
    for name, few, many in zip(("`nearest`", "`CSLS`"), small, large, strict=True):
        yield versus(f"{name} from cold, 1,000 in 2,000,000 planted", many, "in 200,000", few)


features = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
print(f"\nBLAS kernel: {', '.join(BLAS_KERNELS)}. Processor features: {', '.join(features)}.")
jobs = by_cosine, peers, one_word, evaluation, corrections, other_inputs, growth
table(["Work", "Ours", "Beside", "Its time", "Ratio"], *jobs)
