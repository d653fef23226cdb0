"""What ``import skcrossmap`` gives, in a fresh interpreter."""

import subprocess
import sys


def test_submodules_are_imported_at_first_use():
    program = (
        "import sys, skcrossmap;"
        "assert 'numpy' not in sys.modules;"
        "print(skcrossmap.search.Index.__name__, hasattr(skcrossmap, 'nothing'))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"Index", b"False"]
