"""Learn from a dictionary how one language spells the words that it shares with another.

English "democracy" and Russian "демократия" have no letter in common, yet most dictionaries hold
hundreds of such pairs. Rules learned from them rewrite a source word in the target's letters, so
that an ordinary edit distance can compare the two.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from rapidfuzz.distance import Levenshtein

type Pairs = Sequence[tuple[str, str]]
type Context = tuple[str, str, str]  # (letter before, letter, letter after); "" is any.

# Not tuned, but checked on the English-Russian and English-German training dictionaries.
_ROUNDS = 3  # Of aligning the pairs and counting again.
_COGNATE_SIMILARITY = 0.5  # Pairs less alike than this are taken for unrelated words.
_MIN_RULE_COUNT = 3  # A rule needs this many examples, and most of those in its context.

_EDGE = " "  # Stands before the first letter and after the last.


def learn_rules(pairs: Pairs) -> dict[Context, str]:
    """For each letter in its context, the zero or more letters that the other side writes."""
    letters = _guess_letters(pairs)
    for _ in range(_ROUNDS):
        aligned = list(_align_cognates(pairs, letters))
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for word, spellings in aligned:
            for letter, spelling in zip(word, spellings, strict=True):
                if spelling:
                    votes[letter][spelling[0]] += 1
        letters |= {letter: counts.most_common(1)[0][0] for letter, counts in votes.items()}

    examples: dict[Context, Counter[str]] = defaultdict(Counter)
    for word, spellings in aligned:
        for contexts, spelling in zip(_contexts(word), spellings, strict=True):
            for context in contexts:
                examples[context][spelling] += 1
    rules = {("", letter, ""): spelling for letter, spelling in letters.items()}
    for context, counts in examples.items():
        spelling, count = counts.most_common(1)[0]
        if count >= _MIN_RULE_COUNT and 2 * count > counts.total():
            rules[context] = spelling
    return rules


def respell(word: str, rules: Mapping[Context, str]) -> str:
    """Rewrite each letter by its most specific rule. A letter without a rule stays."""
    return "".join(
        next((rules[context] for context in contexts if context in rules), letter)
        for letter, contexts in zip(word, _contexts(word), strict=True)
    )


def _contexts(word: str) -> Iterator[tuple[Context, ...]]:
    """The contexts of each letter, the most specific first."""
    padded = _EDGE + word + _EDGE
    for before, letter, after in zip(padded, word, padded[2:], strict=False):
        yield (before, letter, after), ("", letter, after), (before, letter, ""), ("", letter, "")


def _guess_letters(pairs: Pairs) -> dict[str, str]:
    """Match each letter with the one that stands at the same place most above chance."""
    together = Counter(letters for pair in pairs for letters in zip(*pair, strict=False))
    source_counts, target_counts = Counter[str](), Counter[str]()
    for (letter, other), count in together.items():
        source_counts[letter] += count
        target_counts[other] += count
    total = together.total()
    excess: dict[str, dict[str, float]] = defaultdict(dict)
    for (letter, other), count in together.items():
        if count >= _MIN_RULE_COUNT:
            expected = source_counts[letter] * target_counts[other] / total
            excess[letter][other] = (count - expected) / count**0.5
    return {letter: max(scores, key=scores.__getitem__) for letter, scores in excess.items()}


def _align_cognates(pairs: Pairs, letters: dict[str, str]) -> Iterator[tuple[str, list[str]]]:
    """Each source word that is like its translation, and what each of its letters became."""
    table = str.maketrans(letters)
    for word, translation in pairs:
        respelled = word.translate(table)
        if Levenshtein.normalized_similarity(respelled, translation) < _COGNATE_SIMILARITY:
            continue
        spellings = [""] * len(word)
        for edit in Levenshtein.opcodes(respelled, translation):
            written = translation[edit.dest_start : edit.dest_end]
            if edit.tag != "insert":
                spellings[edit.src_start : edit.src_start + len(written)] = written
            elif edit.src_start > 0:  # Inserted letters belong to the letter before them.
                spellings[edit.src_start - 1] += written
        yield word, spellings
