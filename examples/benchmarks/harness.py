"""Data, clocks and tables for the benchmarks."""

import os
import re
import subprocess
import sys
import tracemalloc
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from skcrossmap.io import load_dictionary, load_embeddings

DATA = Path(os.environ["BENCH_DATA"])
TASKS = {
    "MUSE en-de": ("en", "de", "muse.en-de.train.txt", "muse.en-de.test.txt"),
    "XLING en-de 5k": ("en", "de", "xling.en-de.train.5k.tsv", "xling.en-de.test.2k.tsv"),
    "XLING en-de 1k": ("en", "de", "xling.en-de.train.1k.tsv", "xling.en-de.test.2k.tsv"),
    "large en-de": ("en", "de", "muse.en-de.large.train.txt", "muse.en-de.large.test.txt"),
    "XLING de-it 5k": ("de", "it", "xling.de-it.train.5k.tsv", "xling.de-it.test.2k.tsv"),
}
HAS_GENSIM = find_spec("gensim") is not None  # The extra `test` does not bring it.
SKCROSSMAP = [sys.executable, "-m", "skcrossmap"]
_scratch = TemporaryDirectory()
SCRATCH = Path(_scratch.name)

# A child's peak memory starts from its parent's, so a small process stands between the two.
_LAUNCHER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print("\\n", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""

warnings.filterwarnings("ignore", "Only .* dictionary pairs")  # The Italian vocabulary is small.


@cache
def space(language):
    return load_embeddings(DATA / f"{language}.vec")


def chosen(names):
    """The dictionaries that the command line asks for."""
    return [name for name in names if re.search(os.environ["BENCH_TASKS"], name)]


def task(name):
    """The two spaces, and the training and test dictionaries."""
    source, target, *files = TASKS[name]
    return space(source), space(target), *(load_dictionary(DATA / file) for file in files)


def planted(n, width):
    """Clustered unit rows, and a noisy copy with its columns reversed."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((200, width), "f")
    topics = centres[rng.integers(200, size=n // 25)] + rng.standard_normal((n // 25, width), "f")
    X, y = np.empty((2, n, width), "f")
    for top in range(0, n, 1000):
        rows = topics[rng.integers(len(topics), size=1000)] + rng.standard_normal(
            (1000, width), "f"
        )
        noisy = rows + rng.standard_normal((1000, width), "f")
        for out, block in (X, rows), (y, noisy):
            out[top : top + 1000] = block / np.linalg.norm(block, axis=1, keepdims=True)
    return X, y


def fitted(mapper, source, target, train):
    return mapper.fit(*train.vectors(source, target), source_space=source, target_space=target)


def timed(work):
    """The result of one run, and its seconds."""
    start = perf_counter()
    result = work()
    return result, perf_counter() - start


def best(*works, repeat=3):
    """The least seconds of each piece of work, taken in turns."""
    return np.min([[timed(work)[1] for work in works] for _ in range(repeat)], axis=0)


def traced(work):
    """The seconds of one run, and the most megabytes of arrays that it adds."""
    tracemalloc.start()
    seconds = timed(work)[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def command(*words):
    """A command's output, its seconds and its peak gigabytes of resident memory."""
    launch = [sys.executable, "-c", _LAUNCHER, *map(str, words)]
    done = subprocess.run(launch, stdout=subprocess.PIPE, text=True, check=True)
    output, _, usage = done.stdout.rstrip().rpartition("\n")
    seconds, peak = map(float, usage.split())
    return output, seconds, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def product(queries, candidates):
    """The bare GEMM of a search, into a buffer that is reused."""
    buffer = np.empty((min(len(queries), 2048), 4096), queries.dtype)
    for top in range(0, len(queries), 2048):
        for left in range(0, len(candidates), 4096):
            a, b = queries[top : top + 2048], candidates[left : left + 4096]
            np.matmul(a, b.T, out=buffer[: len(a), : len(b)])


def clock(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


def versus(work, ours, other, theirs):
    ratio = f"{theirs / ours:.3g}x faster" if theirs > ours else f"{ours / theirs:.3g}x its time"
    return work, clock(ours), other, clock(theirs), ratio


def table(columns, *jobs):
    """Print the rows that the chosen jobs yield."""
    jobs = [job for job in jobs if re.search(os.environ["BENCH_ONLY"], job.__name__)]
    if jobs:
        print("\n|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for job in jobs:
        for row in job():
            print("|", " | ".join(map(str, row)), "|", flush=True)
