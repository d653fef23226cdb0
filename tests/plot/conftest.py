"""What the tests of the figures share."""

import io
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.figure import Figure


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def svg():
    def draw(figure):
        """The figure as well-formed SVG, where plain text is one element and a formula is many."""
        with matplotlib.rc_context({"svg.fonttype": "none"}), io.StringIO() as file:
            figure.savefig(file, format="svg")
            ElementTree.fromstring(file.getvalue())
            return file.getvalue()

    return draw
