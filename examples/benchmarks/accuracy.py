"""Precision@1 of the mappers' defaults on the test dictionaries, over the whole vocabularies."""

from functools import partial

import numpy as np
from harness import TASKS, chosen, clock, fitted, table, task, timed

import skcrossmap as sk


def measure(label, name, fit, runs=(0,), csls=True):
    """The mean over ``runs`` of ``fit(run, source, target, train)``; CSLS for the first alone."""
    if not chosen([name]):
        return
    source, target, train, test = task(name)
    mappers, seconds = zip(
        *(timed(partial(fit, run, source, target, train)) for run in runs), strict=True
    )
    yield row(label, name, mappers, min(seconds), csls)


def row(label, name, mappers, seconds, csls):
    source, target, _, test = task(name)
    reports = [sk.Translator(m, source, target, "nn").evaluate(test) for m in mappers]
    first, tenth = (100 * np.array([r.precision_at[k] for r in reports]) for k in (1, 10))
    each = f" ({', '.join(f'{value:.1f}' for value in first)})" * (len(first) > 1)
    corrected = ""
    if csls:
        report = sk.Translator(mappers[0], source, target).evaluate(test, 1)
        corrected = f"{100 * report.precision_at[1]:.2f}"
    cells = f"{first.mean():.2f}{each}", corrected, f"{tenth.mean():.1f}"
    return name, label, *cells, clock(seconds) if seconds else ""


def seeded(kind, **settings):
    return lambda seed, *data: fitted(kind(random_state=seed, **settings), *data)


def closed_forms():
    for name in TASKS:
        for kind in sk.OrthogonalMapper, sk.LeastSquaresMapper, sk.CCAMapper, sk.MultiStepMapper:
            csls = kind is sk.MultiStepMapper
            yield from measure(
                kind.__name__, name, lambda _, *d, m=kind: fitted(m(), *d), csls=csls
            )


def max_margin():
    for name in TASKS:
        seeds = range(1 if name in ("XLING en-de 1k", "XLING de-it 5k") else 3)
        yield from measure("MaxMarginMapper", name, seeded(sk.MaxMarginMapper), seeds)
    yield from measure(
        "one-sided", "XLING en-de 5k", seeded(sk.MaxMarginMapper, one_sided=True), csls=False
    )


columns = ["Dictionary", "Mapper", "P@1", "by CSLS", "P@10", "Fit"]
table(columns, closed_forms, max_margin)
