"""A glossary holds the confident translations, from Python and from the command line."""

import csv
import json

import pytest

from skcrossmap import Embeddings, Translator
from skcrossmap.cli import main
from skcrossmap.exceptions import CrossMapWarning
from skcrossmap.io import save_embeddings, save_mapper

HEADER = ["word", "translation", "confidence", "runner_up", "in_dictionary"]


@pytest.fixture(scope="module")
def translator(reranker, sample):
    return Translator(reranker, *sample[:2])


def test_only_confident_words_get_an_entry(translator, sample):
    en, _, train, _ = sample
    glossary, expected = translator.glossary(600, min_confidence=0.8), []
    for word, found in zip(en.words, translator.translate(en.words[:600], 2), strict=False):
        (best, confidence), (second, _) = found
        if confidence >= 0.8:
            expected.append((word, best, confidence, second, (word, best) in train.pairs))
    assert list(glossary) == expected and 0 < len(glossary) < 600
    assert {entry.in_dictionary for entry in glossary} == {True, False}
    assert sorted([entry.word for entry in glossary] + glossary.untranslated) == sorted(
        en.words[:600]
    )
    assert list(glossary.to_frame().columns) == HEADER
    assert f"{len(glossary)} words translated" in str(glossary)


def test_a_list_keeps_its_order_and_names_its_unknown_words(translator):
    with pytest.warns(CrossMapWarning, match="'qqq' is not in the vocabulary"):
        glossary = translator.glossary(["Water", "qqq", "dog", "Water"])
    assert [entry[:2] for entry in glossary] == [("Water", "wasser"), ("dog", "hund")]
    assert glossary.untranslated == ["qqq"] and not translator.glossary([])


def test_a_plain_map_has_no_confidence(reranker, sample):
    en, de, train, _ = sample
    translator = Translator(reranker.mapper_, en, de)
    with pytest.raises(ValueError, match="not probabilities.*Reranker"):
        translator.glossary()
    for entry in translator.glossary(100, min_confidence=0):
        assert entry.confidence is None and entry.in_dictionary == (entry[:2] in train.pairs)


@pytest.mark.parametrize(("arguments", "cause"), [((0,), "words"), ((5, 90), "min_confidence")])
def test_bad_input(translator, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        translator.glossary(*arguments)


@pytest.fixture(scope="module")
def command(reranker, sample, tmp_path_factory):
    en, de, *_ = sample
    paths = [tmp_path_factory.mktemp("files") / name for name in ("map.npz", "en.npy", "de.npy")]
    save_mapper(reranker, paths[0])
    save_embeddings(Embeddings(["=1+1", *en.words[1:]], en.vectors), paths[1])
    save_embeddings(de, paths[2])
    return ["glossary", *map(str, paths)]


def test_the_command_prints_and_writes_the_same_table(command, tmp_path, capsys):
    command = [*command, "--top", "50", "--min-confidence", "0"]
    assert main(command) == main([*command, "-o", str(tmp_path / "out.csv")]) == 0
    printed = capsys.readouterr()
    rows = list(csv.reader(printed.out.splitlines(), delimiter="\t"))
    assert rows[0] == HEADER and len(rows) == 51 and rows[1][0] == "'=1+1"
    assert rows == list(csv.reader((tmp_path / "out.csv").read_text("utf-8").splitlines()))
    assert "Translated 50 words" in printed.err


@pytest.mark.parametrize(
    "content", [b"\xef\xbb\xbfDog\r\n\r\n water \r\n", b'"dog"\n"water"', b"dog;noun\n;\nwater;\n"]
)
def test_the_command_reads_a_file_of_words(command, tmp_path, capsys, content):
    (tmp_path / "words.txt").write_bytes(content)
    assert main([*command, "--input", str(tmp_path / "words.txt"), "--json"]) == 0
    entries = json.loads(capsys.readouterr().out)["entries"]
    assert [entry["translation"] for entry in entries] == ["hund", "wasser"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["dog", "--top", "5"], "only one of"),
        (["--retrieval", "csls"], "set --min-confidence to 0"),
        (["-o", "out.xlsx"], "End the name in .csv"),
    ],
)
def test_the_command_explains_a_mistake(command, capsys, options, cause):
    assert main([*command, *options]) == 1
    assert cause in capsys.readouterr().err
