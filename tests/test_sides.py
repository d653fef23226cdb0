"""Spaces that are mapped already, or not aligned, are noticed, and legitimate ones pass."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from skcrossmap import Embeddings, LeastSquaresMapper, MultiStepMapper, OrthogonalMapper, Translator
from skcrossmap.datasets import load_sample
from skcrossmap.exceptions import CrossMapWarning


@pytest.fixture(scope="module")
def sample():
    return load_sample()


@pytest.mark.parametrize("make", [OrthogonalMapper, LeastSquaresMapper, MultiStepMapper])
def test_exported_vectors_are_not_mapped_again(sample, make):
    en, de, train, _ = sample
    mapper = make().fit(*train.vectors(en, de))
    source = Embeddings(en.words, mapper.transform(en).round(4))
    target = Embeddings(de.words, mapper.transform_target(de).round(4))
    for given in (source, target), (source, de), (Embeddings(en.words, mapper.predict(en)), de):
        with pytest.raises(ValueError, match="source vectors .* mapped already.*None"):
            Translator(mapper, *given)
    if make is MultiStepMapper:
        with pytest.raises(ValueError, match="target vectors .* mapped already"):
            Translator(mapper, en, target)


def test_a_regressor_can_only_warn_of_exported_vectors(sample):
    en, de, train, _ = sample
    ridge = Ridge().fit(*train.vectors(en, de))
    with pytest.warns(CrossMapWarning, match="mapped already"):
        Translator(ridge, Embeddings(en.words, ridge.predict(en.vectors)), de)


@pytest.mark.parametrize("make", [OrthogonalMapper, LeastSquaresMapper, MultiStepMapper, Ridge])
def test_other_words_of_the_same_models_raise_no_alarm(sample, make):
    en, de, train, _ = sample
    mapper = make().fit(*train.vectors(en, de))
    others = []
    for space, trained in zip((en, de), train.indices(en, de), strict=True):
        rows = np.setdiff1d(np.arange(len(space.words)), trained)
        others.append(Embeddings(np.array(space.words)[rows], space.vectors[rows]))
    assert Translator(mapper, *others).translate(others[0].words[0])


def test_vectors_of_another_model_are_noticed(sample):
    en, de, train, _ = sample
    mapper = OrthogonalMapper().fit(*train.vectors(en, de))
    other_en, other_de = (Embeddings(space.words, space.vectors[:, ::-1]) for space in (en, de))
    for given, side in ((other_en, de), "source"), ((en, other_de), "target"):
        with pytest.warns(CrossMapWarning, match=f"{side} vectors seem to be of another language"):
            Translator(mapper, *given)


def test_a_dictionary_is_not_taken_for_vectors(sample):
    en, de, train, _ = sample
    with pytest.raises(TypeError, match=r"not a Dictionary.*dictionary\.vectors"):
        OrthogonalMapper().fit(train, en, de)


def test_a_map_within_one_space_raises_no_alarm(planted):
    space = planted.source
    mapper = LeastSquaresMapper().fit(space.vectors[:100], space.vectors[100:200])
    assert Translator(mapper, space, space).translate("s1")


def test_spaces_that_need_a_map_are_noticed(planted):
    target = Embeddings(planted.source.words, np.random.default_rng(0).standard_normal((300, 8)))
    with pytest.warns(CrossMapWarning, match="do not seem to be aligned"):
        Translator(None, planted.source, target)
    assert Translator(None, planted.source, planted.source).translate("s1")[0][0] == "s1"
