"""What a Reranker adds to its map, how honest its confidence is, and what it costs."""

from functools import partial

import numpy as np
from harness import DATA, chosen, clock, fitted, space, table, timed

import skcrossmap as sk
from skcrossmap.io import load_dictionary

SEEDS = (0, 1, 2)
# A name, the mapper, the target language, the training file, and the test files by name.
TASKS = {
    "MUSE en-de": (sk.MaxMarginMapper, "de", "muse.en-de.train.txt", {"": "muse.en-de.test.txt"}),
    "XLING en-de 5k": (
        sk.MaxMarginMapper,
        "de",
        "xling.en-de.train.5k.tsv",
        {"": "xling.en-de.test.2k.tsv", ", on random words": "muse.en-de.large.test.txt"},
    ),
    "XLING en-de 1k": (
        sk.SelfLearningMapper,
        "de",
        "xling.en-de.train.1k.tsv",
        {", self-learning": "xling.en-de.test.2k.tsv"},
    ),
    "XLING en-ru 5k": (
        sk.MaxMarginMapper,
        "ru",
        "xling.en-ru.train.5k.tsv",
        {"": "xling.en-ru.test.2k.tsv"},
    ),
}


def precisions(reports):
    """The mean P@1 of all the words, and of those that are not translated as themselves."""
    groups = [report.breakdown().precision for report in reports]
    means = (100 * np.mean([group[name] for group in groups]) for name in ("all", "not identical"))
    return "{:.1f} ({:.1f})".format(*means)


def accuracy():
    for name in chosen(TASKS):
        kind, language, training_file, test_files = TASKS[name]
        spaces, train = (space("en"), space(language)), load_dictionary(DATA / training_file)
        rerankers = [sk.Reranker(kind(), random_state=seed).fit(train, *spaces) for seed in SEEDS]
        for suffix, file in test_files.items():
            test = load_dictionary(DATA / file).without(train)
            plain, reranked = (
                [sk.Translator(reranker, *spaces, rule).evaluate(test, 1) for reranker in rerankers]
                for rule in ("csls", "reranked")
            )
            gaps = np.mean([np.subtract(*report.reliability(5)) for report in reranked], axis=0)
            yield name + suffix, precisions(plain), precisions(reranked), f"{abs(gaps).max():.3f}"


def cost():
    kind, language, training_file, test_files = TASKS["MUSE en-de"]
    spaces = space("en"), space(language)
    train, test = load_dictionary(DATA / training_file), load_dictionary(DATA / test_files[""])
    plain = timed(partial(fitted, kind(random_state=0), *spaces, train))[1]
    reranker, seconds = timed(partial(sk.Reranker(kind(), random_state=0).fit, train, *spaces))
    yield "fit", clock(plain), clock(seconds), f"{seconds / plain:.1f}"

    words = list(dict.fromkeys(word for word, _ in test if word in spaces[0]))
    translators = [sk.Translator(reranker, *spaces, rule) for rule in ("csls", "reranked")]
    plain, seconds = (timed(partial(t.translate, words))[1] for t in translators)
    yield f"{len(words):,} words, cold", clock(plain), clock(seconds), f"{seconds / plain:.1f}"
    new_words = spaces[0].words[20_000:20_050]
    plain, seconds = (
        np.median([timed(partial(t.translate, word))[1] for word in new_words]) for t in translators
    )
    yield "one more word", clock(plain), clock(seconds), f"{seconds / plain:.1f}"


table(["Dictionary", "Map, by CSLS", "Reranked", "Largest gap in confidence"], accuracy)
table(["Work", "Map, by CSLS", "Reranked", "Ratio"], cost)
