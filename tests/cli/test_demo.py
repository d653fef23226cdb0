"""``skcrossmap demo``."""

from skcrossmap import Dictionary, Embeddings
from skcrossmap.cli._methods import METHODS


def test_demo(run, healthy, planted, monkeypatch):
    """On small spaces in place of the sample, which takes many seconds."""
    words = [*planted.source.words[:-5], "dog", "cat", "house", "water", "king"]
    pairs = list(zip(words, planted.target.words, strict=True))
    source, train, test = Embeddings(words, planted.source.vectors), pairs[:200], pairs[200:]
    sample = source, planted.target, Dictionary(train), Dictionary(test)
    monkeypatch.setattr("skcrossmap.cli.demo._run.load_sample", lambda: sample)
    result = healthy("demo")
    scores = {row["method"]: row["precision_at"]["1"] for row in result["results"]}
    assert scores.keys() == {*METHODS, "self-learning", "reranked"} - {"index"}
    assert min(scores.values()) > 0.95
    assert result["translations"]["dog"][0][0] == "t295"
    text = run("demo").out
    assert "100 held-out words among 300" in text and "dog -> t295 " in text
    assert "locally-linear (kept its global map)" in text
    assert {line.partition(" ")[0] for line in text.splitlines()} > scores.keys()
