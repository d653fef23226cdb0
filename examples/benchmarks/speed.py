"""Single operations, each beside its floor or its fastest peer."""

import sys
from functools import cache, partial

import faiss
import numpy as np
from gensim.test.utils import datapath
from harness import (
    SKCROSSMAP,
    best,
    clock,
    command,
    fitted,
    product,
    space,
    table,
    task,
    timed,
    versus,
)
from scipy.linalg import orthogonal_procrustes
from sklearn.cross_decomposition import CCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

import skcrossmap as sk
from skcrossmap.evaluation import analogy_accuracy, word_similarity
from skcrossmap.metrics import retrieval_scorer
from skcrossmap.search import CSLS, InvertedSoftmax, nearest


@cache
def mapped():
    """The multi-step map of MUSE, both spaces through it, and the test words' rows."""
    en, de, train, test = task("MUSE en-de")
    mapper = fitted(sk.MultiStepMapper(), en, de, train)
    sources, targets = normalize(mapper.transform(en)), normalize(mapper.transform_target(de))
    return mapper, sources, targets, sources[np.unique(test.indices(en, de)[0])]


def start_up():
    runs = [*SKCROSSMAP, "--help"], [sys.executable, "-c", "import sklearn"]
    ours, theirs = (min(command(*words)[1] for _ in range(3)) for words in runs)
    yield versus("`skcrossmap --help`", ours, "`import sklearn`", theirs)
    yield "`skcrossmap demo`", clock(command(*SKCROSSMAP, "demo")[1]), "", "", ""


def closed_forms():
    en, de, train, _ = task("MUSE en-de")
    X, y = train.vectors(en, de)
    for mapper, name, peer, repeat in (
        (sk.OrthogonalMapper(normalize=None), "SciPy", orthogonal_procrustes, 9),
        (sk.LeastSquaresMapper(normalize=None), "`Ridge`", Ridge().fit, 9),
        (sk.CCAMapper(), "`CCA(20)`", CCA(20).fit, 1),
    ):
        ours, theirs = (
            best(partial(mapper.fit, X, y), repeat=9)[0],
            best(partial(peer, X, y), repeat=repeat)[0],
        )
        yield versus(f"`{mapper}` on {len(X):,} pairs", ours, name, theirs)


def search():
    _, sources, targets, queries = mapped()
    flat = faiss.IndexFlatIP(targets.shape[1])
    flat.add(targets)
    brute = NearestNeighbors(n_neighbors=10, algorithm="brute").fit(targets)
    ours = best(partial(nearest, queries, targets, 10))[0]
    floor = best(partial(product, queries, targets))[0]
    yield versus(f"`nearest`, top 10 of {len(queries):,} queries", ours, "bare GEMM", floor)
    yield versus("", ours, "scikit-learn", best(partial(brute.kneighbors, queries), repeat=2)[0])
    yield versus("", ours, "faiss flat", best(partial(flat.search, queries, 10), repeat=2)[0])
    for rule, k in (CSLS, 1), (CSLS, 10), (InvertedSoftmax, 1):
        ours = timed(lambda rule=rule, k=k: rule(sources, targets, copy=False).search(queries, k))[
            1
        ]
        yield versus(f"`{rule.__name__}`, top {k}, from cold", ours, "bare GEMM", floor)


def many_words():
    _, sources, targets, _ = mapped()
    ours = timed(lambda: CSLS(sources, targets, copy=False).search(sources[:20_000]))[1]
    dense = 20 * timed(partial(nearest, targets[::20], sources, 10))[1]
    dense += timed(partial(nearest, sources[:20_000], targets, 10))[1]
    yield versus(
        "CSLS, top 1 of 20,000 words", ours, "dense, on our engine (from a twentieth)", dense
    )


def one_word():
    en, de = space("en"), space("de")
    keyed, words = de.to_gensim(), en.words[3000:30_000:500]
    keyed.fill_norms()
    gensim = np.median([timed(partial(keyed.most_similar, w, topn=5))[1] for w in de.words[:50]])
    for retrieval in "nn", "csls":
        translator = sk.Translator(mapped()[0], en, de, retrieval)
        translator.translate("dog")
        ours = np.median([timed(partial(translator.translate, word))[1] for word in words])
        yield versus(f"one new word, warm, `{retrieval}`", ours, "gensim `most_similar`", gensim)


def word_tests():
    en, keyed = space("en"), space("en").to_gensim()
    path = datapath("questions-words.txt")
    ours, gensim = best(
        partial(analogy_accuracy, en, path),
        partial(keyed.evaluate_word_analogies, path, 30_000),
        repeat=1,
    )
    yield versus("the analogy test", ours, "gensim", gensim)
    path = datapath("simlex999.txt")
    ours, gensim = best(
        partial(word_similarity, en, path), partial(keyed.evaluate_word_pairs, path)
    )
    yield versus("word similarity", ours, "gensim", gensim)


def transform():
    en, de, train, _ = task("MUSE en-de")
    linear = mapped()[0]
    local = fitted(
        sk.LocallyLinearMapper(sk.OrthogonalMapper(), anchors=64, shrinkage=1), en, de, train
    )
    gemm = partial(np.matmul, en.vectors, linear.source_map_.astype("f"))
    ours, blended, floor = best(
        partial(linear.transform, en), partial(local.transform, en), gemm, repeat=5
    )
    yield versus("`transform` of all English words", ours, "bare GEMM", floor)
    yield versus("the same through 64 local maps", blended, "one map", ours)


def grid_search():
    en, de, train, _ = task("XLING en-de 5k")
    (X, y), groups = train.vectors(en, de), train.groups(en, de)
    grid = {"alpha": np.geomspace(0.01, 10, 20)}
    tuner = GridSearchCV(
        sk.LeastSquaresMapper(), grid, scoring=retrieval_scorer(de), cv=GroupKFold(3)
    )
    ours = timed(partial(tuner.fit, X, y, groups=groups, source_space=en, target_space=de))[1]
    floor = 20 * best(partial(product, X, de.vectors), repeat=2)[0]
    yield versus(
        "20-point `GridSearchCV`, 3 folds, whole spaces", ours, "its searches' GEMMs", floor
    )


def local_stage():
    data, short = task("MUSE en-de")[:3], sk.MaxMarginMapper(max_iter=1, validation_fraction=0)
    with threadpool_limits(1):
        base = timed(partial(fitted, short, *data))[1]
        two, one = (
            timed(
                partial(
                    fitted,
                    sk.LocallyLinearMapper(short, n_rounds=3, n_jobs=n, random_state=0),
                    *data,
                )
            )[1]
            - base
            for n in (2, 1)
        )
    yield versus("local stage, MUSE, 3 rounds, `n_jobs=2`", two, "`n_jobs=1`", one)


jobs = start_up, closed_forms, search, many_words, one_word, word_tests, transform
table(["Work", "Ours", "Beside", "Its time", "Ratio"], *jobs, grid_search, local_stage)
