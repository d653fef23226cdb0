"""Single operations, each beside its floor or its fastest peer."""

import sys
from functools import partial

import numpy as np
from harness import (
    HAS_GENSIM,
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

import skcrossmap as sk
from skcrossmap.evaluation import analogy_accuracy, word_similarity
from skcrossmap.metrics import retrieval_scorer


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


def word_tests():
    if not HAS_GENSIM:
        return
    from gensim.test.utils import datapath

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
    linear = fitted(sk.MultiStepMapper(), en, de, train)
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


jobs = start_up, closed_forms, word_tests, transform
table(["Work", "Ours", "Beside", "Its time", "Ratio"], *jobs, grid_search)
