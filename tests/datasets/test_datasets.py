"""The synthetic spaces, the bundled sample, and the downloads (against a loopback server)."""

import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.resources import files
from threading import Thread

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skcrossmap.datasets import _downloads, fetch_fasttext, fetch_muse, load_sample, make_spaces


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def unexplained(X, y):
    """The share of y's energy that the best linear map of X misses."""
    return np.sum((X @ np.linalg.lstsq(X, y)[0] - y) ** 2) / np.sum(y**2)


@pytest.mark.parametrize("kind", ["orthogonal", "linear", "piecewise"])
@pytest.mark.parametrize("width", [5, 8, 12])
def test_the_planted_maps_give_the_target(kind, width):
    spaces = make_spaces(200, 8, width, kind=kind, n_regions=3, random_state=0)
    X, y = spaces.dictionary.vectors(spaces.source, spaces.target)
    assert X.dtype == y.dtype == np.float32
    assert spaces.maps.shape == (3 if kind == "piecewise" else 1, 8, width)
    assert_array_equal(X, spaces.source.vectors)
    assert_allclose(np.einsum("ni,nij->nj", X, spaces.maps[spaces.regions]), y, atol=1e-5)


@pytest.mark.parametrize(("kind", "extremes"), [("orthogonal", [1, 1]), ("linear", [3, 1 / 3])])
@pytest.mark.parametrize("width", [5, 12])
def test_singular_values_of_the_planted_map(kind, extremes, width):
    planted = make_spaces(10, 8, width, kind=kind, random_state=0).maps[0]
    assert_allclose(np.linalg.svdvals(planted)[[0, -1]], extremes)


def test_departure_defeats_one_linear_map_but_not_one_a_region():
    errors = []
    for departure in 0, 0.3, 3:
        spaces = make_spaces(kind="piecewise", departure=departure, random_state=0)
        X, y = spaces.source.vectors, spaces.target.vectors
        errors.append(unexplained(X, y))
        assert_array_equal(spaces.regions, np.argmax(unit(X) @ spaces.anchors.T, axis=1))
        for region in range(4):
            rows = spaces.regions == region
            assert rows.sum() > 100
            assert unexplained(X[rows], y[rows]) < 1e-10
    assert errors[0] < 1e-10 < errors[1] < 0.3 < errors[2]


def test_noise_is_relative_and_changes_only_the_target():
    clean, noisy = (make_spaces(kind="linear", noise=noise, random_state=1) for noise in (0, 0.25))
    assert_array_equal(clean.source.vectors, noisy.source.vectors)
    assert_array_equal(clean.maps, noisy.maps)
    added = np.linalg.norm(noisy.target.vectors - clean.target.vectors)
    assert added / np.linalg.norm(clean.target.vectors) == pytest.approx(0.25, rel=0.02)


@pytest.mark.parametrize("seed", [int, np.random.RandomState, np.random.default_rng])
def test_the_seed_decides_the_spaces(seed):
    a, b, c = (make_spaces(20, random_state=seed(n)).target.vectors for n in (0, 0, 1))
    assert_array_equal(a, b)
    assert not np.allclose(a, c)


@pytest.mark.parametrize(
    "bad",
    [
        {"n_words": 0},
        {"n_features": 2.5},
        {"n_target_features": -1},
        {"kind": "affine"},
        {"noise": np.nan},
        {"departure": -1},
        {"n_regions": 5, "n_words": 4, "kind": "piecewise"},
    ],
)
def test_make_spaces_names_the_bad_argument(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        make_spaces(**bad)


def test_the_sample_is_covered_and_split_by_source_word():
    english, german, train, test = load_sample()
    for space, commonest in (english, "the"), (german, "und"):
        assert space.vectors.shape == (4200, 300)
        assert space.vectors.dtype == np.float32
        assert len(set(space.words)) == len(np.unique(space.vectors[:, :8], axis=0)) == 4200
        assert space.words[0] == commonest
    assert train.check_coverage(english, german) == test.check_coverage(english, german) == 1
    assert len({*train, *test}) == len(train) + len(test) > 2400
    held_out = {word for word, _ in test}
    assert len(held_out) == 500 < len(test)
    assert held_out.isdisjoint(word for word, _ in train)
    assert {("dog", "hund"), ("king", "könig")} < set(test)


def test_procrustes_translates_the_held_out_words():
    english, german, train, test = load_sample()
    X, Y = (unit(space.vectors) - unit(space.vectors).mean(axis=0) for space in (english, german))
    sources, targets = train.indices(english, german)
    left, _, right = np.linalg.svd(X[sources].T @ Y[targets])
    words = sorted({word for word, _ in test})
    best = np.argmax(X[english.lookup(words)] @ left @ right @ unit(Y).T, axis=1)
    guesses = {(word, german.words[row]) for word, row in zip(words, best, strict=True)}
    assert len(guesses & set(test)) / len(words) == pytest.approx(0.816, abs=0.005)


def test_the_sample_is_small_and_names_its_licences():
    folder = files("skcrossmap.datasets") / "sample"
    assert sum(len(file.read_bytes()) for file in folder.iterdir()) < 6e6
    notice = (folder / "NOTICE").read_text()
    assert all(term in notice for term in ["CC0", "BSD-3-Clause", "Model-labelled"])


def test_offline_data_does_not_import_scikit_learn():
    code = "import sys, skcrossmap.datasets as d; d.load_sample(); print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


VECTORS = "3 2\nhund 1 0 \nkatze 0 1 \nkönig 0.5 0.25 \n".encode()
PAIRS = "".join(f"king{n} könig{n}\n" for n in range(40)).encode()
PAGE = b"<!DOCTYPE html>\n<html><body>Please sign in</body></html>\n"


def reply(body, length=None):
    return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (length or len(body), body)


def reply_without_length(body):
    return b"HTTP/1.0 200 OK\r\n\r\n" + body


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Stand in for the download host: send the bytes of ``.reply``, then hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.wfile.write(server.reply)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.reply = [], b""
        monkeypatch.setattr(_downloads, "_SERVER", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SKCROSSMAP_DATA", str(tmp_path))
        thread = Thread(target=server.serve_forever, args=[0.002])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_vectors_are_downloaded_once_whatever_the_limit(server, tmp_path):
    server.reply, home = reply(VECTORS), tmp_path / "new" / "folder"
    assert fetch_fasttext("de", limit=2, data_home=home).words == ["hund", "katze"]
    assert_array_equal(fetch_fasttext("de", limit=None, data_home=str(home))["könig"], [0.5, 0.25])
    assert server.asked == ["/fasttext/vectors-wiki/wiki.de.vec"]
    assert list(home.iterdir()) == [home / "wiki.de.vec"]


@pytest.mark.parametrize(
    ("split", "name"),
    [("train", "it-de.0-5000.txt"), ("test", "it-de.5000-6500.txt"), ("full", "it-de.txt")],
)
def test_each_dictionary_split_is_downloaded_once(server, tmp_path, split, name):
    server.reply = reply(PAIRS)
    for _ in range(2):
        assert fetch_muse("it", "de", split=split).pairs[-1] == ("king39", "könig39")
    assert server.asked == [f"/arrival/dictionaries/{name}"]
    assert list(tmp_path.iterdir()) == [tmp_path / name]


@pytest.mark.parametrize(
    ("fetch", "body"),
    [(lambda: fetch_fasttext("de").words, VECTORS), (lambda: fetch_muse("en", "de"), PAIRS)],
    ids=["fasttext", "muse"],
)
@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (lambda body: reply(body[:-9], len(body)), "cut off after"),
        (lambda body: reply_without_length(body[:-3]), "cut off inside a line"),
        (
            lambda body: b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nfff\r\n" + body,
            "IncompleteRead",
        ),
        (lambda body: b"", "closed connection"),
        (lambda body: reply(b""), "no word vectors|empty"),
        (lambda body: reply(PAGE), "DOCTYPE html|HTML page"),
        (lambda body: reply(b"Service unavailable\n"), "no word vectors|too few lines"),
        (lambda body: b"HTTP/1.1 404 Not Found\r\n\r\n" + PAGE, "404.*language code"),
        (lambda body: b"HTTP/1.1 503 Busy\r\n\r\n" + PAGE, "503"),
    ],
)
def test_a_broken_download_leaves_nothing(server, tmp_path, fetch, body, broken, cause):
    server.reply = broken(body)
    with pytest.raises(OSError, match=f"Could not download http://127.0.0.1.*({cause})"):
        fetch()
    assert not list(tmp_path.iterdir())
    server.reply = reply(body)
    assert len(fetch()) == (3 if body is VECTORS else 40)


def test_a_server_that_falls_silent_is_given_up(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(_downloads, "_SILENCE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(_downloads, "_SERVER", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(OSError, match="timed out"):
            fetch_muse("en", "de", data_home=tmp_path)
    assert not list(tmp_path.iterdir())


def test_vectors_cut_between_rows_are_refused_even_beyond_the_limit(server, tmp_path):
    server.reply = reply_without_length(VECTORS[: VECTORS.index(b"katze")])
    with pytest.raises(OSError, match="after 1 of 3 rows"):
        fetch_fasttext("de", limit=1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fetch_fasttext("German"), "Wikipedia code"),
        (lambda: fetch_fasttext("../de"), "Wikipedia code"),
        (lambda: fetch_fasttext(None), "Wikipedia code"),
        (lambda: fetch_fasttext("de", limit=0), "limit"),
        (lambda: fetch_muse("en", "xx"), "no language 'xx'"),
        (lambda: fetch_muse("de", "fi"), "no de-fi dictionary"),
        (lambda: fetch_muse("de", "de"), "no de-de dictionary"),
        (lambda: fetch_muse("en", "de", split="dev"), "split"),
    ],
)
def test_bad_arguments_are_refused_before_any_request(server, call, message):
    with pytest.raises(ValueError, match=message):
        call()
    assert not server.asked


@pytest.mark.parametrize(
    ("seed", "expected"),
    [
        (int, [0.48808, 1.65089]),
        (np.random.RandomState, [-1.6662, -2.65755]),
        (np.random.default_rng, [0.48808, 1.65089]),
    ],
)
def test_a_seed_gives_the_spaces_of_the_first_release(seed, expected):
    spaces = make_spaces(50, 4, kind="piecewise", noise=0.1, random_state=seed(1))
    assert_allclose(spaces.target.vectors[-1, :2], expected, atol=1e-5)
