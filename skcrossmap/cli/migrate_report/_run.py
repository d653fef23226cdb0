"""``skcrossmap migrate-report``."""

from argparse import Namespace

from ...io._relevance import load_relevance
from ...migration import compare_strategies
from .._shared import read_pairs, read_query_pairs, refuse_needless_columns, require_readable, show


def run(args: Namespace) -> None:
    """Score each way to change the model, and recommend one."""
    vector_files = args.old_documents, args.new_documents, args.new_queries, args.old_queries
    require_readable(*vector_files, args.relevant)
    refuse_needless_columns(args, *vector_files)
    documents = read_pairs(args, args.old_documents, args.new_documents)
    if args.old_queries:
        queries = read_query_pairs(args, args.old_queries, args.new_queries)
    else:  # Pairing the new queries with themselves gives their ids, if they have any.
        queries = read_query_pairs(_for_new_model(args), args.new_queries, args.new_queries)
    relevant = None
    if args.relevant:
        query_ids = queries.ids or range(len(queries.target))
        document_ids = documents.ids or range(len(documents.target))
        relevant = load_relevance(args.relevant, query_ids, document_ids, args.vector_encoding)
    old_metric = args.metric or "cosine"
    report = compare_strategies(
        documents.source,
        documents.target,
        queries.source if args.old_queries else None,
        queries.target,
        relevant,
        args.k,
        metric=(old_metric, args.new_metric or old_metric),
        shortlist=args.shortlist,
        n_pairs=args.pairs,
        fit_queries=not args.documents_only,
        random_state=args.seed,
    )
    show(args, report.to_dict(), report)


def _for_new_model(args: Namespace) -> Namespace:
    """The options, with only the second value of those that are given once for each model."""
    options = vars(args).copy()
    for name in "id_column", "query_id_column", "vector_column":
        if options[name]:
            options[name] = options[name][-1:]
    return Namespace(**options)
