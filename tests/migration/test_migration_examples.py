"""The two examples of a change of model."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest


def test_a_store_goes_through_the_whole_migration(run_example):
    result = run_example("vector_store_migration.py")
    assert result.before < result.during[0] < result.during[1] < result.during[2] == result.after
    assert result.hits_after == pytest.approx(result.hits_before, rel=0.1)
    assert [found.name for found in result.client.get_collections().collections] == ["new"]


def test_texts_are_embedded_once_with_their_prefixes(run_example, corpus, monkeypatch):
    Path("documents.txt").write_text("".join(f"d{i}\n" for i in range(800)))
    Path("queries.txt").write_text("".join(f"q{i}\n" for i in range(300)))
    np.savetxt("labels.txt", corpus.relevant, "%d")
    vectors = dict(zip(["d0", "passage: d0", "q0", "query: q0"], corpus.vectors, strict=True))
    model = SimpleNamespace(encode=lambda texts: vectors.pop(texts[0]))
    library = SimpleNamespace(SentenceTransformer=lambda name: model)
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    command = "model_migration.py documents.txt queries.txt --relevant labels.txt --cache cache"
    report = run_example(command).report
    assert report.recommended == "re_embed" and not vectors
    assert run_example(command).report == report


def test_a_blank_line_is_refused(run_example, capsys):
    Path("texts.txt").write_text("one\n\nthree\n")
    with pytest.raises(SystemExit):
        run_example("model_migration.py texts.txt texts.txt")
    assert "line 2 of texts.txt is blank" in capsys.readouterr().err
