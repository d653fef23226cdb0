"""Dictionary files as people and spreadsheets save them."""

import csv
import gzip

import pytest

from skcrossmap import Dictionary
from skcrossmap.exceptions import CrossMapWarning, FileFormatError
from skcrossmap.io import load_dictionary, save_dictionary

PAIRS = [("dog", "Köter"), ("null", "nan"), ("007", "7"), ("#", "NA")]


@pytest.fixture
def load(tmp_path):
    def load(data, **options):
        (tmp_path / "a.txt").write_bytes(data.encode() if isinstance(data, str) else data)
        return load_dictionary(tmp_path / "a.txt", **options).pairs

    return load


def lines(pattern):
    return "".join(pattern.format(*pair) for pair in PAIRS)


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
@pytest.mark.parametrize(
    "pattern",
    ["{}|{}\n", "{}|{}\r\n", "{}|{}\r", "\n{}|{}\n \n", " {} | {} \n", '"{}"|"{}"\n']
    + ["{}|{}|0.5\n", "{}|{}|-1e-3\n", '{}|{}|"0,5"\n', "{}|{}||\n||\n"],
)
def test_every_layout_gives_the_same_pairs(load, pattern, separator):
    text = lines(pattern.replace("|", separator))
    assert load(text) == load("\ufeff" + text.rstrip("\r\n")) == PAIRS


@pytest.mark.parametrize("pattern", ["{};{};0,5\n", "{} {} 0,5\n", "{}\t{}\t0,5\n"])
def test_scores_with_a_decimal_comma(load, pattern):
    assert load(lines(pattern)) == PAIRS


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("ice cream\tEis, kalt\n", [("ice cream", "Eis, kalt")]),
        ('ice cream,"Eis; ""kalt"", süß"\n', [("ice cream", 'Eis; "kalt", süß')]),
        ('"\t"\n"a\tb"\n', [('"', '"'), ('"a', 'b"')]),
        (
            'a b\n, ,\n; ;\n" "\nc\td\n',
            [("a", "b"), (",", ","), (";", ";"), ('"', '"'), ("c", "d")],
        ),
        ("1,000 1.000\n", [("1,000", "1.000")]),
        ("1,1\n2,2\n", [("1", "1"), ("2", "2")]),
        ("a\xa0b c\u2028d\x85\n", [("a\xa0b", "c\u2028d\x85")]),
    ],
)
def test_phrases_and_punctuation(load, text, pairs):
    assert load(text) == pairs


def test_a_header_is_a_pair_unless_skipped(load):
    for text in "en,de\n" + lines("{},{}\n"), "en,de,score\n" + lines("{},{},1\n"):
        assert load(text) == [("en", "de"), *PAIRS]
        assert load(text, header=True) == PAIRS
    assert load("\nMy English to German list\n" + lines("{};{}\n"), header=True) == PAIRS


def test_compression_and_encodings(load):
    text = lines("{} {}\n")
    assert load(gzip.compress(text.encode())) == PAIRS
    for encoding in "cp1252", "utf-16", "utf-16-le":
        assert load(text.encode(encoding), encoding=encoding) == PAIRS
        with pytest.raises(FileFormatError, match="line 1: .*not utf-8.*encoding="):
            load(text.encode(encoding))
    with pytest.raises(FileFormatError, match="not utf-16"):
        load(text, encoding="utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "empty"),
        ("My word list\n" + lines("{},{}\n"), "line 1: .*header=True"),
        (lines("{} {}\n") + "ice cream Eis\n", "line 5: .*3 fields.*tabs"),
        (lines("{} {}\n") + "windows windows 10\n", "line 5: .*score or in part of a phrase"),
        (lines("{}\t{}\n") + "new york\n", "line 5: .*split at tabs, lacks"),
        ("a\tb\nice cream\t\nnew york\t\n", "line 2: 2 of the 3 lines.*lack"),
        ("dog\ncat\n", "line 1: 2 of the 2 lines.*lack"),
        ("chien;S;FR-EN;dog;S;\nchat;S;FR-EN;cat;S;\n", "line 1: .*5 fields.*with columns="),
        (lines("{},{}\n") + "dog,Hund,Köter\n", "line 5: .*3 fields"),
        (lines("{},{}\n") + '"hot\ndog",Wurst\n', "line 5: a quoted cell runs on to line 6"),
        ("<!DOCTYPE html>\n", "HTML"),
        ("a" * 20_000, "line 1: .*over 1,000 characters"),
    ],
    ids=lambda value: value[-30:],
)
def test_an_ambiguous_line_is_named(load, text, message):
    with pytest.raises(FileFormatError, match=rf"a\.txt.*{message}"):
        load(text)


def test_save(tmp_path):
    path = tmp_path / "a.txt"
    save_dictionary(Dictionary(PAIRS[:2]), path, iter([0.5, -1]))
    with pytest.raises(ValueError, match="4 pairs but 1 score"):
        save_dictionary(Dictionary(PAIRS), path, [1])
    with pytest.raises(FileFormatError, match="cannot hold"):
        save_dictionary(Dictionary([("a\nb", "c")]), path)
    assert path.read_bytes() == "dog\tKöter\t0.5\nnull\tnan\t-1\n".encode()


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t"), ("a.txt", "\t")])
def test_no_word_becomes_a_formula(tmp_path, name, separator):
    words = ["=1+1", "+1", "-ing", "@home", "'=a", "''-", "'tis", '=a("b,c")', "\uff1d1"]
    pairs = list(zip(words, reversed(words), strict=True))
    save_dictionary(Dictionary(pairs), tmp_path / name, [-0.5] * len(pairs))
    rows = list(csv.reader((tmp_path / name).read_text("utf-8").splitlines(), delimiter=separator))
    assert {(row[0][0], row[1][0], row[2]) for row in rows} == {("'", "'", "-0.5")}
    assert load_dictionary(tmp_path / name).pairs == pairs


@pytest.mark.parametrize("name", ["a.xlsx", "a.json", "a.parquet", "a.npy.gz"])
def test_a_suffix_of_another_format_is_refused(tmp_path, name):
    with pytest.raises(FileFormatError, match="End the name in .csv"):
        save_dictionary(Dictionary(PAIRS), tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";", " ||| "])
def test_lines_with_an_empty_side_are_left_out_with_one_warning(load, separator):
    text = (lines("{}|{}\n") + "dings|\n|thing\n").replace("|", separator)
    with pytest.warns(CrossMapWarning, match="left out 2 lines .* line 5") as caught:
        assert load(text) == PAIRS
    assert len(caught) == 1 and caught[0].filename == __file__


@pytest.mark.parametrize(
    "text",
    [
        lines("{} ||| {}\n"),
        lines("{}|||{}|||0.5\n"),
        "sep=|\n" + lines("{}|{}\n"),
        '\ufeff"sep=;";\r\n' + lines("{};{}\n"),
        lines("{}\xa0\t{}\xa0\n"),
        lines("{} {} \xa0\n"),
        lines("{} {}\t\n"),
        "# animals\n#\n# made by me, for a test\n" + lines("{} {}\n") + "# the very end\n",
        "# one, two\n" * 9 + lines("{};{}\n") + "####\n",
        "# Date\t2020-01-01\n" + lines("{}\t{}\n"),
    ],
)
def test_bars_comments_declarations_and_no_break_spaces(load, text):
    assert load(text) == PAIRS


def test_a_hashtag_is_a_word(load):
    assert load("#dog #hund\n") == load("#dog\t#hund\n") == [("#dog", "#hund")]


def test_two_columns_of_many(load):
    text = "# A list\tfor a test\n# Date\t2020\n\n"
    text += "dog\tHund {m}\tnoun\t[zool.]\nto run\tlaufen\tverb\t\n"
    assert load(text, columns=(1, 2)) == [("dog", "Hund {m}"), ("to run", "laufen")]
    text = "chien;S;FR-EN;dog;S;\nchat;S;FR-EN;cat;S;\n"
    assert load(text, columns=[1, 4]) == [("chien", "dog"), ("chat", "cat")]
    text = ",de,en\n0,Hund,dog\n"
    for header in False, True:
        assert load(text, columns=("EN", "de"), header=header) == [("dog", "Hund")]
    assert load(f"My words\n{text}", columns=("en", 2)) == [("dog", "Hund")]
    assert load(text, columns=(3, 2), header=True) == [("dog", "Hund")]
    for columns, message in [
        ((0, 1), "counts from 1"),
        ((2, 2), "two different"),
        ("en", "two different"),
        ((2, 9), "no column 9"),
        (("en", "fr"), "named 'fr'"),
    ]:
        with pytest.raises(ValueError, match=message):
            load(text, columns=columns)
