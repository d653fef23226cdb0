"""Print Tables 1 and 2 of Artetxe, Labaka and Agirre (2016) for any vectors.

Translation is precision@1 by nearest neighbour over the whole target vocabulary. Analogy is the
accuracy of the mapped source space, among its first 30,000 words.
"""

from argparse import ArgumentParser
from itertools import permutations
from math import ceil

from _shared import add_data_options, load_data, print_table

from skcrossmap import (
    BaseMapper,
    CCAMapper,
    Embeddings,
    LeastSquaresMapper,
    OrthogonalMapper,
    Translator,
)
from skcrossmap.evaluation import analogy_accuracy

ANALOGY_WORDS = 30_000
STEPS = {"": None, " + unit length": ("unit",), " + unit length + centring": ("unit", "center")}
# A few model-labelled relations among the sample's English words, to stand in for a real test.
RELATIONS = {
    "family": "man:woman king:queen father:mother son:daughter brother:sister boy:girl uncle:aunt",
    "capitals": "austria:vienna france:paris italy:rome russia:moscow england:london",
    "gram-plural": "cat:cats dog:dogs year:years river:rivers ship:ships child:children day:days",
    "gram-past": "go:went say:said make:made write:wrote ask:asked play:played run:ran",
}

parser = ArgumentParser(description=__doc__)
add_data_options(parser, "train", "test")
parser.add_argument("--analogies", metavar="FILE", help="such as word2vec's questions-words.txt")
parser.add_argument(
    "--dimensions", type=int, nargs="+", metavar="N", help="for CCA to try (default: each tenth)"
)
args = parser.parse_args()
source, target, train, test = load_data(parser, args, "train", "test")
questions = args.analogies
if not questions and not args.source:
    questions = {
        name: [f"{a}:{b}".split(":") for a, b in permutations(pairs.split(), 2)]
        for name, pairs in RELATIONS.items()
    }


def fit(mapper, pairs):
    return mapper.fit(*pairs.vectors(source, target), source_space=source, target_space=target)


def translation(mapper, pairs):
    return 100 * Translator(mapper, source, target, "nn").evaluate(pairs, k=1).precision_at[1]


def analogy(transform):
    if not questions:
        return "-"
    head = source.head(ANALOGY_WORDS)
    mapped = Embeddings(head.words, transform(head.vectors))
    return f"{100 * analogy_accuracy(mapped, questions, ANALOGY_WORDS).total:.2f}"


def measure(mapper):
    fit(mapper, train)
    return f"{translation(mapper, test):.2f}", analogy(mapper.transform)


class FaruquiDyer(BaseMapper):
    """Plain CCA on unit vectors, with each side's projections centred on its whole vocabulary."""

    def __init__(self, n_components):
        self.n_components = n_components

    def fit(self, X, y, *, source_space, target_space):
        self.validate_pairs(X, y)
        self.cca_ = CCAMapper(self.n_components, alpha=0, reweight=0, normalize="unit").fit(X, y)
        self.source_mean_ = self.cca_.transform(source_space).mean(axis=0)
        self.target_mean_ = self.cca_.transform_target(target_space).mean(axis=0)
        self.n_components_ = self.n_components
        return self

    def transform(self, X):
        return self.cca_.transform(X) - self.source_mean_

    def transform_target(self, y):
        return self.cca_.transform_target(y) - self.target_mean_


table_1 = {"Original vectors": ("-", analogy(lambda vectors: vectors))}
for suffix, steps in STEPS.items():
    mapper = LeastSquaresMapper(alpha=0, fit_intercept=False, normalize=steps)
    table_1[f"Unconstrained{suffix}"] = measure(mapper)
for suffix, steps in STEPS.items():
    table_1[f"Orthogonal{suffix}"] = measure(OrthogonalMapper(normalize=steps))

width = min(source.vectors.shape[1], target.vectors.shape[1])
dimensions = args.dimensions or sorted({ceil(width * tenth / 10) for tenth in range(1, 11)})
kept, held_out = train.split(0.2, random_state=0)
search = {n: translation(fit(FaruquiDyer(n), kept), held_out) for n in dimensions}
best = max(search, key=search.get)

table_2 = {
    "Original vectors": table_1["Original vectors"],
    "Mikolov et al. (2013)": table_1["Unconstrained"],
    "Xing et al. (2015)": table_1["Orthogonal + unit length"],
    f"Faruqui and Dyer (2014), {best} dimensions": measure(FaruquiDyer(best)),
    "Artetxe et al. (2016)": table_1["Orthogonal + unit length + centring"],
}
for title, table in ("Table 1", table_1), ("Table 2", table_2):
    rows = [(name, *cells) for name, cells in table.items()]
    print_table(title, ["Map", "Translation (%)", "Analogy (%)"], rows)
print_table(
    "CCA's dimension, chosen on a held-out fifth of the training words",
    ["Dimensions", "Translation (%)"],
    [(str(n), f"{score:.2f}") for n, score in search.items()],
)
