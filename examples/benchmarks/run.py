"""Measure skcrossmap beside its peers, and print Markdown tables.

DATA holds en.vec, de.vec, it.vec, ru.vec and the dictionaries that docs/benchmarks.md lists, and
the SciFact files that docs/migration.md lists.
Nothing else should run on the machine meanwhile.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

SECTIONS = [
    "peers",
    "accuracy",
    "self_learning",
    "reranking",
    "speed",
    "search",
    "files",
    "size",
    "hardware",
    "migration",
    "local",
    "many_spaces",
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--vecmap", type=Path, help="a checkout of artetxem/vecmap")
    parser.add_argument("--fasttext", type=Path, help="a checkout of facebookresearch/fastText")
    parser.add_argument("--adapters", type=Path, help="an environment with rebasis and isotrieve")
    parser.add_argument("--release", type=Path, help="a checkout of an earlier skcrossmap")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--only", default="", help="run the jobs whose names match this pattern")
    parser.add_argument("--tasks", default="", help="and only the dictionaries that match this one")
    args = parser.parse_args()
    # These would pin OpenBLAS to slower kernels, for us and for the peers.
    env = {
        k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    for name in "data", "vecmap", "fasttext", "adapters", "release":
        if path := getattr(args, name):
            env[f"BENCH_{name.upper()}"] = str(path.resolve())
    env |= {"BENCH_ONLY": args.only, "BENCH_TASKS": args.tasks}
    for section in args.sections:
        script = Path(__file__).with_name(f"{section}.py")
        subprocess.run([sys.executable, script], env=env, check=True)


if __name__ == "__main__":
    main()
