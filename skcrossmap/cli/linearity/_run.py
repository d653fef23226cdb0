"""``skcrossmap linearity``."""

from argparse import Namespace

from ...io import check_outputs
from ...io._atomic import atomic_write
from ...linearity import neighborhood_study
from .._shared import read_dictionary, read_spaces, show

_FORMATS = ("png", "svg", "pdf")


def run(args: Namespace) -> None:
    """Run the study, and draw its figures if they were asked for."""
    if not args.dictionary:
        raise ValueError("the study needs --dictionary FILE.")
    if args.plot:
        suffix = args.plot.rpartition(".")[2].lower()
        if suffix not in _FORMATS:
            raise ValueError(f"--plot {args.plot} must end in one of .{', .'.join(_FORMATS)}.")
        check_outputs(
            [args.plot], [args.source, args.target, args.dictionary, *(args.word_lists or ())]
        )
        from ...plot import linearity_figure  # Without matplotlib, fail before the long work.
    dictionary = read_dictionary(args, args.dictionary)
    source, target = read_spaces(args)
    report = neighborhood_study(
        source,
        target,
        dictionary,
        args.anchors,
        threshold=args.threshold,
        size=args.size,
        k=args.k,
        test_size=args.test_size,
        n_jobs=args.jobs,
        random_state=args.seed,
    )
    if args.plot:
        with atomic_write(args.plot) as file:
            linearity_figure(report).savefig(file, format=suffix, dpi=150)
    show(args, report.to_dict(), report)
