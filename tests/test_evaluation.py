"""Word analogies and word similarity."""

from math import isnan

import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr
from sklearn.preprocessing import normalize

from skcrossmap import Embeddings
from skcrossmap.evaluation import analogy_accuracy, word_similarity
from skcrossmap.exceptions import FileFormatError

SPACE = Embeddings(
    ["man", "woman", "king", "queen", "apple"],
    [[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1], [1, 1, -1]],
)
QUESTIONS = """: family
Man Woman King Queen
man woman king apple
man woman uncle aunt

: gram1-made-up
king queen man woman
: unknown
a b c d
"""
RATED = [("man", "king", 8.5), ("man", "queen", 1), ("apple", "man", 3), ("man", "yak", 2)]


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "test.txt").write_text(text, encoding)
        return tmp_path / "test.txt"

    return write


def test_analogies_equal_brute_force(planted):
    words, vectors = planted.source.words, normalize(planted.source.vectors)
    questions = []
    for a, b, c in np.random.default_rng(0).integers(0, 300, (200, 3)):
        order = np.argsort(vectors @ (vectors[a] - vectors[b] - vectors[c]))
        answers = [row for row in order[:5] if row not in (a, b, c)][:2]
        questions.append([[words[row] for row in (a, b, c, d)] for d in answers])
    best, second = zip(*questions, strict=True)
    report = analogy_accuracy(planted.source, {"best": best, "gram-second": second})
    assert (report.total, report.semantic, report.syntactic) == (0.5, 1, 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("separator", [" ", "\t"])
def test_a_file_of_questions(write, separator, encoding):
    path = write(QUESTIONS.replace(" ", separator), encoding)
    assert analogy_accuracy(SPACE, path, encoding=encoding).to_dict() == {
        "total": 2 / 3,
        "semantic": 1 / 2,
        "syntactic": 1,
        "coverage": 3 / 5,
        "sections": {"family": 1 / 2, "gram1-made-up": 1, "unknown": None},
    }


def test_the_limit_cuts_the_known_words(write):
    report = analogy_accuracy(SPACE, write(QUESTIONS), limit=4)
    assert (report.total, report.coverage) == (1, 2 / 5)


def test_case_variants_are_one_word_in_an_analogy():
    # Nearest are five variants of the question's words, and then one of the answer.
    words = [*SPACE.words, "King", "KING", "Woman", "WOMAN", "Man", "Queen"]
    exact = np.array([-1 + 0.5**0.5, 1, 0.5**0.5])
    space = Embeddings(words, [*SPACE.vectors, *[exact] * 5, exact + 0.01])
    assert analogy_accuracy(space, {"a": [("man", "woman", "king", "queen")]}).total == 1


def test_zero_rows_are_no_words():
    space = Embeddings(["yak", "a", "b", "c", "d"], [[0, 0], [1, 0], [1, 0], [0, 1], [0, -1]])
    report = analogy_accuracy(space, {"a": [tuple("abcd"), ("a", "b", "c", "yak")]})
    assert (report.total, report.coverage) == (1, 0.5)
    assert word_similarity(space, [("a", "b", 2), ("a", "c", 1), ("a", "yak", 5)]).coverage == 2 / 3


def test_similarity_is_scipys(planted):
    rows = np.random.default_rng(0).integers(0, 300, (60, 2))
    vectors = normalize(planted.source.vectors)
    cosines = np.sum(vectors[rows[:, 0]] * vectors[rows[:, 1]], axis=1)
    ratings = (3 * cosines + rows[:, 0] % 3).round()  # with ties
    rated = ((f"s{a}", f"S{b}", rating) for (a, b), rating in zip(rows, ratings, strict=True))
    report = word_similarity(planted.source, rated)
    assert report.spearman == pytest.approx(spearmanr(cosines, ratings)[0])
    assert report.pearson == pytest.approx(pearsonr(cosines, ratings)[0])


@pytest.mark.parametrize(
    ("top", "line"),
    [
        ("", "{} {} {}\n"),
        ("# A comment\n# Word 1\tWord 2\tHuman (mean)\n", "{}\t{}\t{}\n"),
        ("# A comment\n#Another\nWord 1,Word 2,Human (mean)\n", "{},{},{}\r\n"),
        ("word1\tword2\tPOS\tSimLex999\tconc(w1)\n", "{}\t{}\tN\t{}\t4.2\n"),
        ("Wort 1;Wort 2;Wert\n", "{};{};{}\n"),
    ],
)
def test_a_file_of_ratings(write, top, line):
    text = top + "".join(line.format(*row) for row in RATED)
    report = word_similarity(SPACE, write(text.replace(".", ",") if ";" in line else text))
    assert report == word_similarity(SPACE, RATED)
    assert (report.spearman, report.coverage) == (1, 3 / 4)


def test_one_pair_has_no_correlation():
    report = word_similarity(SPACE, RATED[:1])
    assert isnan(report.spearman) and isnan(report.pearson)


@pytest.mark.parametrize(
    ("test", "items", "cause"),
    [
        (analogy_accuracy, {}, "empty"),
        (analogy_accuracy, {"a": ["abcd"]}, "four words"),
        (analogy_accuracy, {"a": [("der", "die", "man", "das")]}, "'der', 'die', 'das'.*language"),
        (analogy_accuracy, [("man", "woman", "king", "queen")], "dict of section"),
        (word_similarity, [("man", "king", np.nan)], "ratings contain NaN"),
        (word_similarity, [("man", "king")], "two words and a rating"),
    ],
)
def test_bad_items(test, items, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        test(SPACE, items)


@pytest.mark.parametrize(
    ("test", "text"), [(analogy_accuracy, ": a\nb c d\n"), (word_similarity, "a b 1\nc d high\n")]
)
def test_a_bad_line_is_named(write, test, text):
    with pytest.raises(FileFormatError, match="test.txt, line 2"):
        test(SPACE, write(text))


@pytest.mark.parametrize("test", [analogy_accuracy, word_similarity])
def test_bare_vectors_are_refused(write, test):
    with pytest.raises(TypeError, match=r"Embeddings\(words, vectors\)"):
        test(SPACE.vectors, write("man woman 1 2\n"))
