"""Print the study of Nakashole and Flauger (2018) for any vectors.

The first table is the paper's Table 1. Its Tables 2 and 3 repeat the study on other languages: run
this again on their files. No map is trained on any neighbourhood's test words. To follow the
paper to the letter, give --test-words 500 --raw: it names no normalisation.
"""

from argparse import ArgumentParser

from _shared import add_data_options, load_data, print_table

from skcrossmap.linearity import neighborhood_study, paper_mapper

PAPER_ANCHORS = "multivitamins antibiotic disease blowflies dinosaur orchids copenhagen"
SAMPLE_ANCHORS = "antibiotics medication disease insect reptiles garden cologne"

parser = ArgumentParser(description=__doc__)
add_data_options(parser, "dictionary")
parser.add_argument("--anchors", nargs="+", metavar="WORD", help="x0 first (default: the paper's)")
parser.add_argument("--size", type=int, metavar="N", help="dictionary words in a neighbourhood")
parser.add_argument("--threshold", type=float, help="or, their least cosine (the paper: 0.5)")
parser.add_argument("--test-words", type=int, metavar="N", help="for each (default: a fifth)")
parser.add_argument("--raw", action="store_true", help="do not normalise the vectors")
parser.add_argument("--jobs", type=int, metavar="N", help="workers for the fits")
parser.add_argument("--plot", metavar="FILE", help="draw Figure 3 with its control")
args = parser.parse_args()
if args.plot:
    from skcrossmap.plot import linearity_figure

report = neighborhood_study(
    *load_data(parser, args, "dictionary"),
    args.anchors or (PAPER_ANCHORS if args.source else SAMPLE_ANCHORS).split(),
    size=args.size,
    threshold=args.threshold,
    test_size=args.test_words or 0.2,
    estimator=paper_mapper() if args.raw else None,
    n_jobs=args.jobs,
    random_state=0,
)

print(f"### Table 1\n\n```text\n{report}\n```")
for title, matrix, spec in [
    (f"P@{report.k} of each map around each anchor (%)", 100 * report.accuracy, ".1f"),
    ("Map similarity", report.map_similarity, ".2f"),
    ("Map similarity if one linear map and noise had made it", report.control_similarity, ".2f"),
]:
    rows = [
        [anchor, *(format(value, spec) for value in values)]
        for anchor, values in zip(report.anchors, matrix, strict=True)
    ]
    print_table(title, ["Map of", *report.anchors], rows)
if args.plot:
    linearity_figure(report).savefig(args.plot, dpi=150)
