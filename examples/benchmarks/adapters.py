"""Fit the adapters of rebasis and isotrieve. migration.py runs this in their own environment.

Each result is the mapped queries, followed by the converted documents.
"""

import sys

import numpy as np
from isotrieve import OrthogonalProcrustesMapping, RidgeMapping
from rebasis.core import CPU_ONLY_METHODS, fit_candidates


def adapt(source, target, vectors):
    results = {
        f"rebasis, {candidate.method}": candidate.adapter.apply(vectors)
        for candidate in fit_candidates(source, target, methods=sorted(CPU_ONLY_METHODS))
    }
    for kind in RidgeMapping, OrthogonalProcrustesMapping:
        results[f"isotrieve, {kind.__name__}"] = kind().fit(source, target).transform(vectors)
    return results


data = np.load(sys.argv[1])
old, new, rows = data["old"], data["new"], data["rows"]
queries = adapt(new[rows], old[rows], data["queries"])
documents = adapt(old[rows], new[rows], old)
np.savez(sys.argv[2], **{name: np.vstack([queries[name], documents[name]]) for name in queries})
