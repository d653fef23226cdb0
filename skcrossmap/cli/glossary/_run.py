"""``skcrossmap glossary``."""

import csv
import io
from argparse import Namespace

from ..._utils.text import counted
from ...exceptions import FileFormatError
from ...io import check_outputs
from ...io._spreadsheets import check_spreadsheet_path, escape_formula, unescape_formula
from ...io._word_lists import find_separator, read_lines, split_fields, take_declared_separator
from ...translator import GLOSSARY_WORDS, Glossary, GlossaryEntry
from .._console import print_note
from .._maps import read_translator
from .._shared import show, without_word_files


def run(args: Namespace) -> None:
    """Write the glossary, and say how many words it leaves out."""
    if args.output:
        check_spreadsheet_path(args.output)
        inputs = args.map, args.source, args.target, args.input
        check_outputs([args.output], [path for path in inputs if path])
    if not args.input:
        without_word_files(args, "--input FILE")
    listed = _read_words(args.input, args.encoding) if args.input else None
    translator = read_translator(args)  # Only now is a word told apart from a file.
    choices = [choice for choice in (args.words, listed, args.top) if choice]
    if len(choices) > 1:
        raise ValueError("give only one of: words, --input and --top.")
    words = choices[0] if choices else GLOSSARY_WORDS
    glossary = translator.glossary(words, args.min_confidence)
    if args.output:
        glossary.to_csv(args.output)
    if args.json or not args.output:
        show(args, glossary.to_dict(), _tab_separated(glossary), [args.output])
    print_note(
        f"Translated {counted(len(glossary), 'word')}. Left out {len(glossary.untranslated):,} "
        f"with no vector, or with a confidence under {args.min_confidence:g}."
    )


def _read_words(path: str, encoding: str) -> list[str]:
    """The word on each line, or the first column of a spreadsheet."""
    try:
        declared, lines = take_declared_separator(read_lines(path, encoding))
    except FileFormatError as error:  # Anywhere else, this keyword means --vector-encoding.
        raise FileFormatError(str(error).replace(" encoding=", " --encoding")) from None
    separator = declared or find_separator(lines)
    if separator == " ":  # A line with spaces is one term.
        separator = "\t"
    # The added separator makes a single cell a row, whose quotes are then taken off.
    rows = (split_fields(text + separator, separator) for _, text in lines)
    words = [unescape_formula(row[0]) for row in rows if row and row[0]]
    if not words:
        raise ValueError(f"{path} holds no words.")
    return words


def _tab_separated(glossary: Glossary) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(GlossaryEntry._fields)
    for word, translation, confidence, runner_up, in_dictionary in glossary:
        word, translation, runner_up = map(escape_formula, (word, translation, runner_up))
        shown = None if confidence is None else f"{confidence:.6g}"
        writer.writerow([word, translation, shown, runner_up, in_dictionary])
    return text.getvalue().removesuffix("\n")
