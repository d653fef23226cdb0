"""Embeddings and Dictionary."""

import pickle
import subprocess
import sys
from types import SimpleNamespace
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate

from skcrossmap import Dictionary, Embeddings
from skcrossmap.exceptions import CrossMapWarning, UnknownWordError


def space(*words):
    return Embeddings(words, np.arange(2.0 * len(words)).reshape(-1, 2))


ENGLISH = space("dog", "cat", "house", "taxi", "12", "٣")
GERMAN = space("haus", "hund", "köter", "katze", "12", "taxi", "٣")
PAIRS = Dictionary(
    [("dog", "Hund"), ("yak", "Yak"), ("cat", "Katze"), ("Dog", "Köter"), ("house", "Haus")]
)


def test_lookup_prefers_exact_then_accents_then_the_first_case_variant():
    decomposed = normalize("NFD", "café")
    words = space("Bank", "BANK", "bank", "CAFÉ", decomposed, "masse", "Bank", "über")
    asked = ["bank", "BANK", "Bank", "bAnk", "café", decomposed, "Café", normalize("NFD", "Über")]
    assert words.lookup(asked).tolist() == [2, 1, 0, 0, 4, 4, 3, 7]
    assert words.lookup(["Maße", "Masse"]).tolist() == [-1, 5]
    assert space("l'eau", "d’or", "d'or").lookup(["l’eau", "d’or", "d'or"]).tolist() == [0, 1, 2]
    assert words.lookup([]).dtype == np.intp
    assert "Masse" in words and "Maße" not in words and 3 not in words
    assert_array_equal(words["bank"], words.vectors[2])


@pytest.mark.parametrize("typo", ["schmeterling", "Schmetterlnig", "schmetterlingg"])
def test_an_unknown_word_gets_close_spellings(typo):
    letters = np.random.default_rng(0).choice(list("schmetrling"), (5000, 13))
    words = space(*map("".join, letters), "", "Schmetterling")
    with pytest.raises(UnknownWordError) as caught:
        words[typo]
    assert caught.value.suggestions[0] == "Schmetterling"


@pytest.mark.parametrize("words", [ENGLISH, space()])
@pytest.mark.parametrize("word", ["", "zzzzzz", "\udc80"])
def test_nothing_close_gives_no_suggestion(words, word):
    with pytest.raises(UnknownWordError) as caught:
        words.index(word)
    assert caught.value.suggestions == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Embeddings(["a"], np.eye(2)), "1 word but 2 vectors"),
        (lambda: Embeddings(["a"], np.ones(1)), "2-D"),
        (lambda: Embeddings(["a"], [["x"]]), "numbers"),
        (lambda: Embeddings(["a", np.nan], np.eye(2)), r"words\[1\] is nan"),
        (lambda: Embeddings("ab", np.eye(2)), "one string"),
        (lambda: ENGLISH[0], "must be a string"),
        (lambda: ENGLISH.lookup("dog"), "list of words"),
        (lambda: ENGLISH.head(-1), "at least 0"),
        (lambda: Dictionary(["ab"]), "two strings"),
        (lambda: Dictionary({"ab": "cd"}), "items"),
        (lambda: Dictionary([("a", "b", "c")]), "two strings"),
        (lambda: Dictionary([("a", None)]), "two strings"),
        (lambda: Dictionary([]).vectors(ENGLISH, GERMAN), "empty"),
        (lambda: PAIRS.vectors(ENGLISH.vectors, GERMAN), "in Embeddings, got ndarray"),
    ],
)
def test_bad_arguments_are_explained(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_vectors_are_never_copied(tmp_path):
    mapped = np.memmap(tmp_path / "rows", np.float16, "w+", shape=(2, 3))
    words = Embeddings(np.array(["a", "b"]), mapped)
    assert words.vectors is mapped and type(words.words[0]) is str
    assert isinstance(words.head(1).vectors, np.memmap)
    assert list(words.head(1)) == ["a"] and list(words.head(9)) == ["a", "b"]


def test_a_pickle_leaves_the_indexes_out():
    words = space("Dog", "cat")
    fresh = pickle.dumps(words)
    with pytest.raises(UnknownWordError):
        words.index("dogs")
    assert pickle.dumps(words) == fresh
    assert pickle.loads(fresh).index("dog") == 0


class CountsItsSpace(BaseEstimator):
    def __init__(self, unused=0):
        self.unused = unused

    def fit(self, X, y, source_space):
        self.rows_ = len(source_space.vectors)
        return self

    def score(self, X, y):
        return self.rows_


def test_a_space_as_long_as_x_reaches_fit_whole():
    X, given = ENGLISH.vectors, {"source_space": ENGLISH}
    assert min(cross_validate(CountsItsSpace(), X, X, cv=2, params=given)["test_score"]) == 6
    assert GridSearchCV(CountsItsSpace(), {"unused": [0]}, cv=2).fit(X, X, **given).best_score_ == 6


@pytest.mark.gensim
def test_gensim_round_trip_shares_the_vectors():
    keyed = GERMAN.to_gensim()
    assert_array_equal(keyed["köter"], GERMAN["köter"])
    back = Embeddings.from_gensim(SimpleNamespace(wv=keyed))
    assert back.words == GERMAN.words and back.vectors is GERMAN.vectors


def test_spacy_words_that_borrow_a_row_come_last():
    table = SimpleNamespace(key2row={70: 1, 80: 1, 90: 0}, data=np.eye(3))
    vocab = SimpleNamespace(vectors=table, strings={70: "dog", 80: "pup", 90: "the"})
    words = Embeddings.from_spacy(SimpleNamespace(vocab=vocab))
    assert words.words == ["the", "dog", "pup"]
    assert_array_equal(words.vectors, np.eye(3)[[0, 1, 1]])
    table.key2row = {}
    with pytest.raises(ValueError, match="no table of word vectors"):
        Embeddings.from_spacy(vocab)


def test_words_and_files_import_no_heavy_library():
    code = "import sys, skcrossmap.io; print({'sklearn', 'polars', 'gensim'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_vectors_indices_and_groups_line_up():
    source, target = PAIRS.indices(ENGLISH, GERMAN)
    assert (source.tolist(), target.tolist()) == ([0, 1, 0, 2], [1, 3, 2, 0])
    X, y = PAIRS.vectors(ENGLISH, GERMAN)
    assert_array_equal(X, ENGLISH.vectors[source])
    assert_array_equal(y, GERMAN.vectors[target])
    for train, test in GroupKFold(3).split(X, y, PAIRS.groups(ENGLISH, GERMAN)):
        assert not set(source[train]) & set(source[test])
    assert PAIRS.check_coverage(ENGLISH, GERMAN) == 0.8
    assert Dictionary(np.array(PAIRS.pairs)).inverted().inverted().pairs == PAIRS.pairs


@pytest.mark.parametrize("seed", [int, np.random.RandomState, np.random.default_rng])
@pytest.mark.parametrize("size", [0.25, 10])
def test_split_keeps_a_word_and_its_case_variants_together(size, seed):
    pairs = Dictionary((f"{case}{n}", "t") for n in range(40) for case in "wW")
    train, test = pairs.split(size, seed(0))
    assert (len(train), len(test)) == (60, 20)
    assert sorted([*train, *test]) == sorted(pairs)
    assert not {word.lower() for word, _ in train} & {word.lower() for word, _ in test}
    assert test.pairs == pairs.split(size, seed(0))[1].pairs != pairs.split(size, seed(1))[1].pairs


@pytest.mark.parametrize(
    ("seed", "expected"),
    [
        (1, "def"),
        (2**40, "dhj"),
        (np.random.RandomState(1), "chi"),
        (np.random.default_rng(1), "def"),
    ],
)
def test_a_seed_gives_the_split_of_the_first_release(seed, expected):
    _, test = Dictionary((word, word) for word in "abcdefghij").split(3, seed)
    assert [word for word, _ in test] == list(expected)


@pytest.mark.parametrize("size", [0, 4, 1.0, 0.99, -1, np.nan, "half"])
def test_split_refuses_an_empty_side(size):
    with pytest.raises(ValueError, match="test_size .* 4 source words"):
        PAIRS.split(size)


def test_no_match_says_whether_swapping_helps():
    with pytest.raises(ValueError, match="None of the 5 .*'dog'.*other way round, 4 would"):
        PAIRS.vectors(GERMAN, ENGLISH)
    with pytest.raises(ValueError, match="Target words .*'Hund'.*would not help"):
        PAIRS.indices(ENGLISH, space("chien"))


def test_low_coverage_warns_once_with_examples():
    with pytest.warns(CrossMapWarning, match=r"Only 1 \(20%\).*'yak', 'cat'.*row limit") as caught:
        PAIRS.vectors(ENGLISH.head(1), GERMAN.head(2))
    assert len(caught) == 1 and caught[0].filename == __file__


def test_swapped_sides_warn_even_when_most_pairs_are_covered():
    loans = Dictionary([("taxi", "taxi")] * 6 + PAIRS.pairs)
    with pytest.warns(CrossMapWarning, match="other way round, 10 would: swap"):
        loans.check_coverage(GERMAN, ENGLISH)


def test_dictionaries_from_shared_spellings():
    assert [word for word, _ in Dictionary.from_identical(ENGLISH, GERMAN)] == ["taxi", "12", "٣"]
    assert Dictionary.from_numerals(ENGLISH, GERMAN).pairs == [("12", "12")]


def test_a_zero_row_is_a_word_without_a_vector():
    vectors = [[0, 0], [0, 1], [0, 0], [1, 0], [0, 0], [2, 2], [0, 0]]
    words = Embeddings(["gay", "Dog", "dog", "taxi", "cat", "cat", "days"], vectors)
    assert words.has_vector.tolist() == [False, True, False, True, False, True, False]
    assert words.lookup(["gay", "dog", "taxi", "cat"]).tolist() == [-1, 1, 3, 5]
    assert "gay" not in words and "dog" in words
    with pytest.raises(UnknownWordError, match="'gay' has a row of zeros in .*, so no vector$"):
        words["gay"]
    assert [word for word, _ in Dictionary.from_identical(words, words)] == ["Dog", "taxi", "cat"]
    assert Dictionary([("gay", "taxi"), ("taxi", "taxi")]).check_coverage(words, words) == 0.5


def test_case_variants_share_a_group():
    words = space("Bank", "maße", "bank", "masse", "BANK", "L’eau", "l'eau", "masse")
    assert words.case_groups.tolist() == [0, 1, 0, 3, 0, 5, 5, 3]


def test_a_list_of_words_is_a_key():
    for words in ["Katze", "haus"], ("katze", "haus"), pd.Series(["katze", "haus"]):
        assert_array_equal(GERMAN[words], GERMAN.vectors[[3, 0]])
    assert GERMAN[[]].shape == (0, 2)
    with pytest.raises(UnknownWordError, match="'hundd' .*close: 'hund'"):
        GERMAN[["haus", "hundd"]]


@pytest.mark.gensim
def test_a_fasttext_model_says_what_it_loses_or_keeps_it():
    from gensim.models import FastText

    model = FastText([["dog", "cat"]], vector_size=4, min_count=1, bucket=50, workers=1)
    with pytest.warns(CrossMapWarning, match="keeps only its 2 words.*extra_words="):
        assert "dogs" not in Embeddings.from_gensim(model)
    assert Embeddings.from_gensim(model, []).vectors is model.wv.vectors
    words = Embeddings.from_gensim(model.wv, ["dogs", "dog", "dogs"])
    assert words.words[2:] == ["dogs"]
    assert_array_equal(words[["dog", "dogs"]], model.wv[["dog", "dogs"]])
    with pytest.raises(ValueError, match="Only a fastText model .*'maus'"):
        Embeddings.from_gensim(GERMAN.to_gensim(), ["maus"])


def test_dictionaries_are_sliced_added_and_subtracted():
    assert PAIRS[-1] == ("house", "Haus")
    assert (PAIRS[:2] + PAIRS[2:]).pairs == PAIRS.pairs
    assert [word for word, _ in PAIRS.without(PAIRS[:2])] == ["cat", "house"]
    with pytest.raises(TypeError, match="by position"):
        PAIRS["dog"]


@pytest.mark.parametrize(
    ("library", "name"), [("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "table")]
)
def test_a_dictionary_from_a_frame(library, name):
    table = getattr(pytest.importorskip(library), name)
    assert Dictionary(table({"en": ["dog"], "de": ["Hund"]})).pairs == [("dog", "Hund")]
    wide = table({"de": ["Hund", None, "Kuh"], "n": [1, 2, 3], "en": ["dog", "cat", ""]})
    with pytest.warns(CrossMapWarning, match="Left out 2 rows"):
        assert Dictionary.from_frame(wide, "en", "de").pairs == [("dog", "Hund")]
    with pytest.raises(ValueError, match=r"among \['de', 'n', 'en'\]"):
        Dictionary(wide)


@pytest.mark.parametrize("pattern", ["/c/en/{}", "{}_NOUN", "{},"])
def test_a_coverage_error_shows_how_each_vocabulary_writes_words(pattern):
    english, german = (space(*map(pattern.format, words)) for words in (ENGLISH, GERMAN))
    shown = ".*".join(f"holds '{pattern.format(word)}'" for word in ("dog", "haus"))
    with pytest.raises(ValueError, match=shown):
        PAIRS.vectors(english, german)
