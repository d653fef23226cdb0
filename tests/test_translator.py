"""Words in, words out, and a reason for each result that is too good or too bad."""

import pickle
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skcrossmap import (
    CCAMapper,
    Dictionary,
    Embeddings,
    MultiStepMapper,
    OrthogonalMapper,
    Translator,
)
from skcrossmap.datasets import load_sample, make_spaces
from skcrossmap.exceptions import CrossMapWarning, UnknownWordError
from skcrossmap.search import CSLS, InvertedSoftmax, nearest


def pairs(rows):
    return Dictionary((f"s{row}", f"t{row}") for row in rows)


@pytest.fixture
def spaces(planted):
    return planted.source, planted.target


@pytest.fixture
def mapper(spaces):
    return MultiStepMapper().fit(*pairs(range(200)).vectors(*spaces))


@pytest.mark.parametrize("retrieval", ["nn", "csls", "inverted_softmax"])
def test_translations_are_the_search_in_the_shared_space(mapper, spaces, retrieval):
    source, target = mapper.transform(spaces[0]), mapper.transform_target(spaces[1])
    indices, scores = {
        "nn": nearest(source[[250]], target, 4),
        "csls": CSLS(source, target, n_neighbors=3).search(source[[250]], 4),
        "inverted_softmax": InvertedSoftmax(source, target, beta=5).search(source[[250]], 4),
    }[retrieval]
    translator = Translator(mapper, *spaces, retrieval, n_neighbors=3, beta=5)
    words, found = zip(*translator.translate("s250", k=4), strict=True)
    assert words == tuple(f"t{row}" for row in indices[0]) and words[0] == "t250"
    assert_allclose(found, scores[0], atol=1e-5)
    assert pickle.loads(pickle.dumps(translator)).translate("s250", k=1)[0][0] == "t250"


def test_one_word_many_words_and_vectors(mapper, spaces):
    translator = Translator(mapper, *spaces)
    found = translator.translate(iter(["s9", "S2", "s9"]), k=1)
    assert [best[0][0] for best in found] == ["t9", "t2", "t9"]
    assert translator.translate([]) == [] and translator.retrieval == "csls"
    assert len(translator.translate("s9", k=1000)) == 300
    assert translator.translate_vectors([2 * spaces[0]["s9"]])[0][0][0] == "t9"


def test_unknown_words_get_suggestions_and_do_not_abort_a_batch(mapper, spaces):
    translator = Translator(mapper, *spaces)
    with pytest.raises(UnknownWordError, match="'s2500' .*close: 's250'"):
        translator.translate("s2500")
    with pytest.warns(CrossMapWarning, match="'s2500' .*'s250'.*nor are 2 more") as said:
        found = translator.translate(["s2500", "s1", *"abcdef", "a"], k=2)
    assert list(map(len, found)) == [0, 2, *[0] * 7]
    assert len(said) == 1 and said[0].filename == __file__


def test_the_report_counts_each_source_word_once():
    angles = np.radians([0, 30, 70, 120])
    circle = np.c_[np.cos(angles), np.sin(angles)]
    identity = OrthogonalMapper(None).fit(-np.eye(2), -np.eye(2))
    translator = Translator(
        identity, Embeddings([*"abcd"], circle), Embeddings([*"wxyz"], circle), "nn"
    )
    # The best ranks of a, b and c are 1, 2 and 4. Neither d nor e is covered.
    lines = ["az", "Aw", "a?", "bw", "bz", "cw", "d?", "ew"]
    report = translator.evaluate(Dictionary(map(tuple, lines)), k=(2, 1))
    assert report.to_dict() == {
        "precision_at": {1: 1 / 3, 2: 2 / 3},
        "mrr": (1 + 1 / 2) / 3,
        "coverage": 3 / 5,
        "n_words": 3,
        "uncovered": ["d", "e"],
        "retrieval": "nn",
        "n_trained_on": 0,
    }


def test_a_healthy_run_on_real_words_is_silent():
    en, de, train, test = load_sample()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        mapper = MultiStepMapper().fit(*train.vectors(en, de), source_space=en, target_space=de)
        report = Translator(mapper, en, de).evaluate(test)
    assert report.precision_at[1] > 0.85 and report.coverage == 1


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (pairs(range(195, 220)), "5 of the 25 test words were also trained on .*'s195'.*split"),
        (pairs(range(290, 320)), r"Only 10 \(33%\).*'s300'.*would not help"),
        ([*pairs(range(200, 230)).inverted(), ("s250", "t250")], "30 would: swap"),
        ([(f"s{row}", f"t{row - 1}") for row in range(200, 300)], "no better than chance"),
    ],
    ids=["trained on", "low coverage", "swapped", "chance"],
)
def test_a_doubtful_result_is_explained_once(mapper, spaces, test, cause):
    with pytest.warns(CrossMapWarning, match=cause) as said:
        Translator(mapper, *spaces).evaluate(Dictionary(test))
    assert len(said) == 1


def test_seeds_of_identical_spelling_do_not_count_as_trained_on(mapper, spaces):
    target = Embeddings([*spaces[0].words[:200], *spaces[1].words[200:]], spaces[1].vectors)
    test = Dictionary([("s1", "s1"), ("s2", "t250")])
    assert Translator(mapper, spaces[0], target).evaluate(test).precision_at[1] == 0.5


def test_a_mapper_of_data_frames(spaces):
    frame = pd.DataFrame(spaces[0].vectors, columns=list("abcdefgh"))
    mapper = OrthogonalMapper().set_output(transform="pandas").fit(frame, spaces[1])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert Translator(mapper, *spaces).translate("s3")[0][0] == "t3"


def test_earlier_steps_apply_to_the_source_side(spaces):
    source = Embeddings(spaces[0].words, 100 + spaces[0].vectors)
    X, y = pairs(range(200)).vectors(source, spaces[1])
    pipeline = make_pipeline(StandardScaler(), MultiStepMapper(), "passthrough").fit(X, y)
    assert Translator(pipeline, source, spaces[1]).evaluate(pairs(range(200, 300))).mrr > 0.9


def test_a_step_that_works_in_place_leaves_the_vectors_alone(spaces):
    source = Embeddings(spaces[0].words, 100 + spaces[0].vectors)
    pipeline = make_pipeline(StandardScaler(copy=False), MultiStepMapper())
    pipeline.fit(*pairs(range(200)).vectors(source, spaces[1]))
    assert Translator(pipeline, source, spaces[1]).translate("s250")[0][0] == "t250"
    assert_allclose(source.vectors, 100 + spaces[0].vectors)


def test_aligned_unit_vectors_are_not_copied():
    vectors = np.random.default_rng(0).standard_normal((500, 8000), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    space = Embeddings(map(str, range(500)), vectors)
    translator = Translator(None, space, space)
    Translator(None, space, space).translate("7")  # Whatever a search imports is loaded by now.
    tracemalloc.start()
    found = translator.translate("7")
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert found[0][0] == "7" and held < vectors.nbytes


def test_bad_input(mapper, spaces):
    source, target = spaces
    narrow = Embeddings(source.words, source.vectors[:, :3])
    goes_on = make_pipeline(OrthogonalMapper(), StandardScaler()).fit(source.vectors, target)
    for arguments, error, cause in [
        ((mapper, narrow, target), ValueError, "source vectors have 3 dimensions.* on 8"),
        ((mapper, source, narrow), ValueError, "target vectors have 3 dimensions.* on 8"),
        ((None, narrow, target), ValueError, "source vectors have 3 dimensions.* target vectors 8"),
        ((mapper, source, target.head(0)), ValueError, "No word of the target has a vector"),
        ((mapper, target, source), ValueError, "source vectors .* as its target.*swap"),
        ((mapper, source.vectors, target), TypeError, "source must be Embeddings"),
        ((mapper, *spaces, "cosine"), ValueError, "retrieval must be one of"),
        ((goes_on, *spaces), TypeError, "ends in StandardScaler.*source side alone"),
        ((goes_on[-1], *spaces), TypeError, "Expected a mapper"),
        ((OrthogonalMapper(), *spaces), NotFittedError, "not fitted"),
        ((GridSearchCV(mapper, {}), *spaces), NotFittedError, "Fit the GridSearchCV"),
    ]:
        with pytest.raises(error, match=cause):
            Translator(*arguments)
    translator = Translator(mapper, *spaces)
    for call, error, cause in [
        (lambda: translator.translate("s1", k=0), ValueError, "k must be"),
        (lambda: translator.evaluate(pairs([250]), k=()), ValueError, "k must be"),
        (lambda: translator.evaluate(pairs([999])), ValueError, "None of the 1 dictionary pairs"),
        (lambda: translator.evaluate("test.txt"), TypeError, "Dictionary.*load_dictionary"),
    ]:
        with pytest.raises(error, match=cause):
            call()


class Rotation:
    """A user's mapper, which inherits nothing and hands the target side back untouched."""

    def fit(self, X, y):
        self.matrix = np.linalg.lstsq(X, y)[0]
        return self

    def transform(self, X):
        return X @ self.matrix

    def transform_target(self, y):
        return y


RULES = ["nn", "csls", "inverted_softmax"]
HELD_OUT = pairs(range(200, 300))


@pytest.mark.parametrize("retrieval", RULES)
@pytest.mark.parametrize("make", [Ridge, Rotation])
def test_any_estimator_translates_and_no_vector_is_changed(spaces, make, retrieval):
    target = Embeddings(spaces[1].words, 3 * spaces[1].vectors)
    mapper = make().fit(*pairs(range(200)).vectors(spaces[0], target))
    report = Translator(mapper, spaces[0], target, retrieval).evaluate(HELD_OUT)
    assert report.precision_at[1] > 0.95 and report.n_trained_on is None
    assert_allclose(target.vectors, 3 * spaces[1].vectors)


@pytest.mark.parametrize("retrieval", RULES)
def test_aligned_spaces_need_no_mapper(mapper, spaces, retrieval):
    source = Embeddings(spaces[0].words, mapper.transform(spaces[0]))
    target = Embeddings(spaces[1].words, mapper.transform_target(spaces[1]))
    before = np.r_[source.vectors, target.vectors]
    aligned = Translator(None, source, target, retrieval).translate("s250")
    expected = Translator(mapper, *spaces, retrieval).translate("s250")
    assert dict(aligned) == pytest.approx(dict(expected), abs=1e-4)
    assert_allclose(np.r_[source.vectors, target.vectors], before)


@pytest.mark.parametrize("retrieval", RULES)
@pytest.mark.parametrize("make", [MultiStepMapper, Ridge, Rotation])
def test_a_translator_follows_a_refit(spaces, make, retrieval):
    X, y = pairs(range(200)).vectors(*spaces)
    mapper = make().fit(X[:20], np.r_[y[:15], y[19:14:-1]])
    translator = Translator(mapper, *spaces, retrieval)
    before = translator.translate("s250")
    mapper.fit(X, y)
    assert translator.translate("s250") == Translator(mapper, *spaces, retrieval).translate("s250")
    assert translator.translate("s250") != before


def test_a_translator_follows_partial_fit(spaces):
    X, y = pairs(range(200)).vectors(*spaces)
    mapper = CCAMapper().partial_fit(X[:50], y[:50])
    translator = Translator(mapper, *spaces)
    translator.translate("s250")
    mapper.partial_fit(X[50:], y[50:])
    assert translator.translate("s250") == Translator(mapper, *spaces).translate("s250")


def test_every_attribute_may_be_set(mapper, spaces):
    settings = {"mapper": mapper, "source": spaces[0], "target": spaces[1]}
    translator = Translator(**settings)
    for name, value in [
        ("n_neighbors", 2),
        ("source", spaces[0].head(260)),
        ("retrieval", "inverted_softmax"),
        ("beta", 3),
        ("retrieval", "nn"),
        ("target", spaces[1].head(100)),
        ("mapper", CCAMapper(4).fit(*pairs(range(200)).vectors(*spaces))),
    ]:
        before = translator.translate("s250", k=300)
        setattr(translator, name, value)
        settings[name] = value
        after = translator.translate("s250", k=300)
        assert after == Translator(**settings).translate("s250", k=300) != before
    translator.retrieval = "cosine"
    with pytest.raises(ValueError, match="retrieval must be one of"):
        translator.translate("s250")


def test_threads_share_one_cold_translator_which_maps_each_space_once():
    spaces = make_spaces(9000, 16, noise=0.8, random_state=0)
    source, target = spaces.source, spaces.target
    heights = []

    class Counting(Rotation):
        def transform_target(self, y):
            heights.append(len(y))
            return y

    mapper = Counting().fit(source.vectors, target.vectors)
    batches = [source.words[start : start + 25] for start in range(0, 800, 25)]
    expected = Translator(mapper, source, target).translate(source.words[:800], k=1)
    shared = Translator(mapper, source, target)
    with ThreadPoolExecutor(8) as pool:
        found = [best for batch in pool.map(shared.translate, batches) for best in batch]
    assert [best[0][0] for best in found] == [best[0][0] for best in expected]
    assert heights.count(9000) == 2


@pytest.mark.parametrize("retrieval", RULES)
@pytest.mark.parametrize("make", [MultiStepMapper, Ridge, Rotation])
def test_zero_rows_are_no_words(spaces, make, retrieval):
    def padded(space, letter):
        absent = [f"{letter}{row}" for row in range(300, 600)]
        return Embeddings(absent + space.words, np.r_[0 * space.vectors, space.vectors])

    mapper = make().fit(*pairs(range(200)).vectors(*spaces))
    clean = Translator(mapper, *spaces, retrieval)
    holed = Translator(mapper, padded(spaces[0], "s"), padded(spaces[1], "t"), retrieval)
    assert holed.translate("s250", k=600) == clean.translate("s250", k=600)
    report = holed.evaluate(pairs(range(200, 325)))
    assert (report.coverage, report.mrr) == (0.8, clean.evaluate(HELD_OUT).mrr)
    with pytest.raises(UnknownWordError):
        holed.translate("s300")
    with pytest.warns(CrossMapWarning, match="1 of the 2 vectors are all zeros"):
        found = holed.translate_vectors([np.zeros(8), spaces[0]["s250"]], k=1)
    assert found[0] == [] and found[1][0][0] == "t250"


def test_a_case_variant_of_the_translation_is_right():
    source = Embeddings(["dog"], [[1.0, 0]])
    target = Embeddings(["hund", "Hund", "Katze"], [[0, 1.0], [1, 0], [1, 1]])
    report = Translator(None, source, target, "nn").evaluate(Dictionary([("dog", "hund")]))
    assert report.precision_at[1] == 1 and report.rows[0].answer == "Hund"


def test_the_report_counts_the_words_that_were_trained_on(mapper, spaces):
    with pytest.warns(CrossMapWarning, match="may be lower or higher"):
        report = Translator(mapper, *spaces).evaluate(pairs(range(195, 220)))
    assert report.n_trained_on == 5 and "trained on        5" in str(report)
