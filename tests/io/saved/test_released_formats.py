"""Maps that released versions saved keep opening, with the same numbers."""

from pathlib import Path
from runpy import run_path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import clone
from sklearn.metrics import r2_score
from sklearn.preprocessing import normalize

from skcrossmap.datasets import make_spaces
from skcrossmap.exceptions import FileFormatError
from skcrossmap.io import load_mapper, save_mapper
from skcrossmap.io.saved._files import FORMAT
from skcrossmap.io.saved._table import SCHEMAS

FOLDER = Path(__file__).parents[2] / "fixtures"
FILES = sorted(path for path in FOLDER.rglob("*.npz") if not path.stem.endswith(".expected"))
SPACES = make_spaces(120, 5, 6, noise=0.02, random_state=0)  # What the fixtures were fitted on.
X, y = SPACES.source.vectors, SPACES.target.vectors
outputs = run_path(FOLDER / "make.py")["outputs"]


@pytest.mark.parametrize("file", FILES, ids=lambda file: str(file.relative_to(FOLDER)))
def test_the_outputs_are_those_at_saving(file, tmp_path):
    mapper = load_mapper(file)
    assert type(mapper).__name__ == file.stem.partition("-")[0]
    save_mapper(mapper, tmp_path / "again.npz")
    with np.load(file.with_suffix(".expected.npz")) as saved:
        for loaded in mapper, load_mapper(tmp_path / "again.npz"):
            for name, values in outputs(loaded, saved["X"], saved["y"]).items():
                assert_allclose(values, saved[name], atol=1e-3 if name == "probabilities" else 1e-5)


def test_every_class_has_a_file_of_the_current_format():
    saved = {file.stem.partition("-")[0] for file in FOLDER.glob(f"format-{FORMAT}/*.expected.npz")}
    assert {name.removesuffix(".expected") for name in saved} == set(SCHEMAS), "Run make.py."


@pytest.mark.parametrize("name", ["OrthogonalMapper", "LeastSquaresMapper", "CCAMapper"])
def test_a_closed_form_of_format_1_goes_on_learning(name):
    mapper = load_mapper(FOLDER / f"{name}.npz")
    before = mapper.predict(X)
    mapper.partial_fit(X[100:], y[100:])
    whole = clone(mapper).fit(X, y, source_space=X, target_space=y)
    ours, theirs = (one.transform(X) @ one.transform_target(y).T for one in (mapper, whole))
    assert_allclose(ours, theirs, atol=1e-3)
    assert r2_score(y, mapper.predict(X)) > r2_score(y, before) - 0.01


def test_format_1_keeps_its_rule_for_to_affine():
    mapper = load_mapper(FOLDER / "CCAMapper.npz")
    matrix, offset = mapper.to_affine()
    assert_allclose(normalize(X) @ matrix + offset, mapper.predict(X), atol=1e-5)
    with pytest.raises(ValueError, match="not affine"):
        load_mapper(FOLDER / "MultiStepMapper.npz").to_affine()
    with pytest.raises(ValueError, match="format 1.*Fit it again"):
        mapper.reversed().predict(y)


def test_a_cut_mean_of_format_1_is_refused(tmp_path):
    with np.load(FOLDER / "OrthogonalMapper.npz") as saved:
        arrays = dict(saved)
    np.savez(tmp_path / "cut.npz", **arrays | {"target_means_": arrays["target_means_"][:, :1]})
    with pytest.raises(FileFormatError, match="damaged.*means has shape"):
        load_mapper(tmp_path / "cut.npz")
