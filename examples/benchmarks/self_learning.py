"""Precision@1 of self-learning on the test dictionaries, from many seeds, from few and from none.

DATA must also hold ru.vec and the English-Russian dictionaries of XLING.
"""

import warnings
from functools import partial

import numpy as np
from harness import TASKS, chosen, clock, fitted, table, task, timed

from skcrossmap import Dictionary, SelfLearningMapper, Translator
from skcrossmap.exceptions import CrossMapWarning

TASKS["XLING en-ru 1k"] = ("en", "ru", "xling.en-ru.train.1k.tsv", "xling.en-ru.test.2k.tsv")
SMALL = ["XLING en-de 1k", "XLING en-ru 1k"]

warnings.simplefilter("ignore", CrossMapWarning)  # The table says which runs report failure.


def measure(label, names, fit, n_runs):
    """A row for each task, from the runs ``fit(mapper, source, target, train)``."""
    for name in chosen(names):
        source, target, train, test = task(name)
        cells, seconds = {"nn": [], "csls": []}, []
        for seed in range(n_runs):
            mapper = SelfLearningMapper(random_state=seed)
            seconds.append(timed(partial(fit, mapper, source, target, train))[1])
            for retrieval, results in cells.items():
                if mapper.aligned_:
                    report = Translator(mapper, source, target, retrieval).evaluate(test, 1)
                    results.append(f"{100 * report.precision_at[1]:.1f}")
                else:
                    results.append("reports failure")
        yield name, label, *map(", ".join, cells.values()), clock(np.median(seconds))


def dictionaries():
    yield from measure("all its pairs", SMALL, fitted, n_runs=2)
    yield from measure("all its pairs", ["XLING en-de 5k"], fitted, n_runs=1)


def few_seeds():
    def fit(mapper, source, target, train):
        drawn = np.random.default_rng(mapper.random_state).choice(len(train), 100, replace=False)
        fitted(mapper, source, target, Dictionary(train.pairs[i] for i in drawn))

    yield from measure("100 of its pairs", SMALL, fit, n_runs=5)


def spellings():
    def fit(mapper, source, target, _):
        fitted(mapper, source, target, Dictionary.from_identical(source, target))

    yield from measure("identical spellings", SMALL, fit, n_runs=1)


def unpaired():
    def fit(mapper, source, target, _):
        mapper.fit_unpaired(source, target)

    yield from measure("none", [*SMALL, "XLING de-it 5k"], fit, n_runs=2)


columns = ["Dictionary", "Seeds", "P@1 of each run", "by CSLS", "Fit"]
table(columns, dictionaries, few_seeds, spellings, unpaired)
