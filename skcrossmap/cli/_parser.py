"""The table of commands, and the parser that is built from it.

Each command is a folder. Its ``__init__.py`` declares it, with a ``SUMMARY`` and a function
``add_options(parser)``, and imports nothing heavy, so that ``--help`` answers at once. Its
``_run.py`` does the work in ``run(args)``, and is imported only when the command is chosen.
"""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any, NoReturn

import skcrossmap

from . import (
    demo,
    evaluate,
    fit,
    glossary,
    linearity,
    migrate_report,
    semantic_change,
    transform,
    translate,
)

COMMANDS = {
    "demo": demo,
    "fit": fit,
    "evaluate": evaluate,
    "translate": translate,
    "glossary": glossary,
    "transform": transform,
    "linearity": linearity,
    "migrate-report": migrate_report,
    "semantic-change": semantic_change,
}


class _Parser(ArgumentParser):
    """Reports a malformed command in one line, with the likely choice for a mistyped one."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings, suggest_on_error=True)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"skcrossmap: error: {message} (see `{self.prog} --help`)\n")


class _CommandParser(_Parser):
    """Lets options stand between the positional arguments, as in ``dog -k 3 cat``."""

    def parse_known_args(  # type: ignore[override]
        self, args: Sequence[str] | None = None, namespace: Any = None
    ) -> tuple[Namespace, list[str]]:
        return self.parse_known_intermixed_args(args, namespace)


class _Version(Action):
    """Looks the version up only when it is asked for, because that is slow."""

    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"skcrossmap {skcrossmap.__version__}")
        parser.exit()


def build_parser() -> ArgumentParser:
    """The parser of all the commands."""
    parser = _Parser(prog="skcrossmap", description="Learn the map between two embedding spaces.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(dest="command", required=True, parser_class=_CommandParser)
    for name, command in COMMANDS.items():
        description = f"{command.SUMMARY[0].upper()}{command.SUMMARY[1:]}."
        subparser = subparsers.add_parser(name, help=command.SUMMARY, description=description)
        command.add_options(subparser)
    return parser
