"""What all the tests share."""

import os
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

# SciPy reads this when it is first imported. Without it, one of scikit-learn's checks skips.
os.environ["SCIPY_ARRAY_API"] = "1"

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="session")
def planted():
    """300 words a side in 8 dimensions, a rotation apart. Read-only, as every test gets it."""
    from skcrossmap.datasets import make_spaces

    spaces = make_spaces(300, 8, noise=0.01, random_state=0)
    spaces.source.vectors.flags.writeable = spaces.target.vectors.flags.writeable = False
    return spaces


@pytest.fixture(scope="session")
def torch_device():
    """A GPU if there is one, and otherwise torch's CPU device."""
    torch = pytest.importorskip("torch", reason="needs the extra gpu")
    return "cuda" if torch.cuda.is_available() else "cpu"


@pytest.fixture
def run_example(tmp_path, monkeypatch, capsys):
    """Run an example in a temporary folder. The result has its variables, and ``output``."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES)

    def run(command):
        script, *options = command.split()
        monkeypatch.setattr(sys, "argv", [script, *options])
        variables = runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return SimpleNamespace(**variables, output=capsys.readouterr().out)

    return run
