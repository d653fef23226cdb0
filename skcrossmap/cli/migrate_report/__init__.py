"""The options of ``skcrossmap migrate-report``."""

from argparse import ArgumentParser

from .._options import add_shared, add_vector_options, count

SUMMARY = "compare the ways to move a search index to a new embedding model"


def add_options(parser: ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("old_documents", help="a sample of the corpus under the old model")
    add("new_documents", help="the same documents under the new model")
    add("--new-queries", required=True, metavar="FILE", help="typical queries under the new model")
    add("--old-queries", metavar="FILE", help="the same under the old one, unless it is gone")
    add("--relevant", metavar="FILE", help="a query, a document and perhaps a grade on each line")
    add_vector_options(parser, reads_dictionary=False)
    add_shared(parser, "--query-id-column", "--metric")
    metrics = ["cosine", "dot", "euclidean"]
    add("--new-metric", choices=metrics, type=str.lower, help="if the new index's differs")
    add("-k", type=count, default=10, help="the length of the lists to score (default: 10)")
    add("--shortlist", type=count, default=100, metavar="N", help="to rescore (default: 100)")
    add("--pairs", type=count, default=2000, metavar="N", help="to fit a map on (default: 2000)")
    add("--documents-only", action="store_true", help="fit the maps without queries")
    add_shared(parser, "--seed", "--json")
