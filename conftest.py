"""Set-up for the tests, and for the code in the docstrings and in the Markdown pages."""

import os
import re
from importlib.util import find_spec

import pytest

os.environ["MPLBACKEND"] = "agg"

collect_ignore = ["docs/conf.py", "examples"]  # Scripts, which would run on import.


def pytest_itemcollected(item):
    """End a doctest's expected output at the Markdown fence, with or without a blank line."""
    if isinstance(item, pytest.DoctestItem) and item.path.suffix == ".md":
        for example in item.dtest.examples:
            example.want = _before_fence(example.want)
            example.exc_msg = example.exc_msg and _before_fence(example.exc_msg)


def _before_fence(text):
    return re.split("^```", text, flags=re.MULTILINE)[0]


def pytest_runtest_setup(item):
    """Skip what needs gensim if it is missing, as it is from the extra ``test``."""
    if isinstance(item, pytest.DoctestItem):
        needs_gensim = any("gensim" in example.source for example in item.dtest.examples)
    else:
        needs_gensim = item.get_closest_marker("gensim") is not None
    if needs_gensim and not find_spec("gensim"):
        pytest.skip("needs gensim")


@pytest.fixture(autouse=True)
def _doctests_write_to_a_temporary_folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
