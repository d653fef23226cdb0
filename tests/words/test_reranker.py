"""The reranker beats its map, says how sure it is, and stands for the map where it must."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from skcrossmap import (
    Dictionary,
    Embeddings,
    MultiStepMapper,
    OrthogonalMapper,
    Reranker,
    Translator,
)
from skcrossmap.evaluation import compare
from skcrossmap.exceptions import CrossMapWarning
from skcrossmap.io import load_mapper, save_mapper
from skcrossmap.plot import plot_reliability
from skcrossmap.words._respelling import learn_rules, respell

CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")


def blurred(space, noise):
    """The space with noise added, so that the map alone is often wrong."""
    rng, vectors = np.random.default_rng(0), space.vectors
    return vectors + noise * vectors.std() * rng.standard_normal(vectors.shape, np.float32)


def test_it_beats_its_map_with_honest_confidence(reranker, sample):
    en, de, _, test = sample
    reranked, plain = (Translator(reranker, en, de, rule).evaluate(test) for rule in (None, "csls"))
    assert (reranked.retrieval, plain.retrieval) == ("reranked", "csls")
    assert plain == Translator(reranker.mapper_, en, de).evaluate(test)
    assert compare(reranked, plain).difference > 0.01
    assert reranker.held_out_["reranked"] > reranker.held_out_["mapper"]
    assert reranker.held_out_["reranked"] == np.mean(reranker.held_out_ranks_ == 1)
    confidence, accuracy = reranked.reliability()
    assert_allclose(confidence, accuracy, atol=0.1)
    ax = plot_reliability({"sample": reranked}, 5, ax=Figure().subplots())
    assert_allclose(ax.lines[0].get_xydata(), np.c_[confidence, accuracy])


def test_another_script_an_unsorted_vocabulary_and_a_plain_regressor(sample):
    en, de, train, test = sample
    order = np.random.default_rng(0).permutation(len(de.words))
    words = [de.words[row].translate(CYRILLIC) for row in order]
    target = Embeddings(words, blurred(de, 1.5)[order])
    train, test = (Dictionary((a, b.translate(CYRILLIC)) for a, b in d) for d in (train, test))
    reranker = Reranker(Ridge(), random_state=0).fit(train, en, target)
    reports = [Translator(reranker, en, target, rule).evaluate(test) for rule in (None, "csls")]
    assert compare(*reports).difference > 0.08 and compare(*reports).p_value < 0.001
    assert_allclose(*reports[0].reliability(3), atol=0.1)
    assert_array_equal(reranker.transform(en["dog"][None]), reranker.predict(en["dog"][None]))


def test_respelling_rules_follow_the_context():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice([*"aeiocklmnst"], 7)) for _ in range(600)]

    def spelled(word):
        return word.replace("ce", "ze").replace("c", "k").replace("t", "th").translate(CYRILLIC)

    unrelated = zip(words[300:500], map(spelled, words[301:501]), strict=True)
    rules = learn_rules([*((word, spelled(word)) for word in words[:300]), *unrelated])
    assert np.mean([respell(word, rules) == spelled(word) for word in words[501:]]) > 0.9
    assert respell("7", rules) == "7"


@pytest.mark.parametrize("k", [1, 5, 50, 10_000])
def test_scores_are_falling_probabilities_whatever_k_and_the_batch(reranker, sample, k):
    en, de, *_ = sample
    translator = Translator(reranker, en, de)
    for found in translator.translate("dog", k), translator.translate_vectors([en["dog"]], k)[0]:
        words, scores = zip(*found, strict=True)
        assert words[0] == "hund" and len(set(words)) == len(words) == min(k, len(de.words))
        assert 1 >= scores[0] > 0.5 and min(scores) >= 0 and (np.diff(scores) <= 0).all()
    among_others = translator.translate(["house", "dog", "water"], 1)[1]
    assert dict(among_others) == pytest.approx(dict(translator.translate("dog", k)[:1]), abs=1e-4)


def test_a_name_is_found_by_its_spelling_alone(reranker, sample):
    en, de, *_ = sample
    source = Embeddings([*en.words, "zyxwa"], np.r_[en.vectors, [en["london"]]])
    target = Embeddings([*de.words, "zyxwa"], np.r_[de.vectors, [-de["london"]]])
    assert dict(Translator(reranker, source, target).translate("zyxwa", k=40))["zyxwa"] > 0


def test_zero_rows_case_variants_and_a_tiny_vocabulary(reranker, sample):
    en, de, *_ = sample
    vectors = [0 * de["hund"], de["hund"], 0.9 * de["hund"] + 0.1 * de["haus"], de["haus"]]
    translator = Translator(reranker, en, Embeddings(["dog", "Hund", "hund", "Haus"], vectors))
    found = dict(translator.translate("dog"))
    assert found.keys() == {"Hund", "hund", "Haus"} and max(found["Hund"], found["hund"]) > 0.9
    translator.target = Embeddings(["hund"], [de["hund"]])
    assert translator.glossary(["dog"], 0).entries[0][:2] == ("dog", "hund")


def test_saved_pickled_and_shared_translators_agree(reranker, sample, tmp_path):
    en, de, *_ = sample
    words, translator = en.words[500:532], Translator(reranker, en, de)
    expected = [translator.translate(word) for word in words]
    save_mapper(reranker, tmp_path / "map.npz")
    loaded = load_mapper(tmp_path / "map.npz")
    assert loaded.held_out_ == reranker.held_out_ and repr(loaded) == repr(reranker)
    assert_array_equal(loaded.held_out_ranks_, reranker.held_out_ranks_)
    for cold in Translator(loaded, en, de), pickle.loads(pickle.dumps(translator)):
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(cold.translate, words)) == expected


def test_it_stands_for_its_map(reranker, sample):
    en, de, train, _ = sample
    plain = MultiStepMapper().fit(*train.vectors(en, de), source_space=en, target_space=de)
    assert_array_equal(reranker.transform_target(de), plain.transform_target(de))
    assert_array_equal(reranker.to_affine()[0], plain.to_affine()[0])
    assert Translator(reranker.reversed(), de, en).translate("hund")[0][0] == "dog"
    assert not hasattr(reranker, "partial_fit") and not hasattr(clone(reranker), "transform")


def test_a_seed_repeats_and_a_translator_follows_a_refit(reranker, sample):
    en, de, train, _ = sample
    again = clone(reranker)
    with pytest.warns(CrossMapWarning) as said:
        translator = Translator(again.fit(train[:140], en, de), en, de)
    assert "too small to learn reranking" in str(said[-1].message)
    assert translator.translate("dog") == Translator(again.mapper_, en, de).translate("dog")
    assert translator.retrieval == "csls" and not again.reranks_
    again.fit(train, en, de)
    assert translator.translate("dog") == Translator(reranker, en, de).translate("dog")


def test_identical_spellings_teach_nothing(sample, tmp_path):
    en = sample[0]
    with pytest.warns(CrossMapWarning, match="can spare 0 words"):
        reranker = Reranker(OrthogonalMapper()).fit(Dictionary.from_identical(en, en), en, en)
    save_mapper(reranker, tmp_path / "map.npz")
    assert not load_mapper(tmp_path / "map.npz").reranks_


def test_a_perfect_frozen_map_keeps_its_order(planted):
    source, target, pairs = planted.source, planted.target, planted.dictionary
    frozen = FrozenEstimator(OrthogonalMapper().fit(*pairs[:50].vectors(source, target)))
    reranker = Reranker(frozen, random_state=0).fit(pairs[50:250], source, target)
    report = Translator(reranker, source, target).evaluate(pairs[250:])
    assert report.precision_at[1] == 1 and report.reliability(1)[0] > 0.95
    with pytest.raises(ValueError, match="frozen mapper was fitted on words of this dictionary"):
        Reranker(frozen).fit(pairs, source, target)


def test_bad_input(reranker, sample):
    en, de, train, _ = sample
    for call, error, cause in [
        (lambda: Reranker(StandardScaler()).fit(train, en, de), TypeError, "Expected a mapper"),
        (lambda: Reranker(n_folds=0).fit(train, en, de), ValueError, "n_folds must be"),
        (lambda: Reranker().fit(en.vectors, en, de), TypeError, "learns from words"),
        (lambda: Reranker().fit(train, en.vectors, de), TypeError, "Embeddings"),
        (lambda: Translator(Reranker(), en, de), NotFittedError, "not fitted"),
        (lambda: Translator(reranker, de, en), ValueError, "swap|wrong|fitted on"),
        (lambda: Translator(reranker.mapper_, en, de, "reranked"), ValueError, "needs a Reranker"),
    ]:
        with pytest.raises(error, match=cause):
            call()
