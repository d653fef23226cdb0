"""The manual's shell commands and links work. pytest itself runs its ``>>>`` code."""

import re
import shlex
from pathlib import Path

import pytest

from skcrossmap.cli import main
from skcrossmap.cli._parser import COMMANDS

ROOT = Path(__file__).parents[1]
SHORT_TRAINING = ["--param", "max_iter=2", "--param", "validation_fraction=0"]
OWN_PAGES = {
    "glossary": "reranking.md",
    "migrate-report": "migration.md",
    "semantic-change": "semantic-change.md",
}


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def commands(page):
    """The arguments of each command in the ``sh`` blocks. Installing is left to ``.ci/run``."""
    for block in re.findall(r"^```sh\n(.*?)^```", read(page), re.MULTILINE | re.DOTALL):
        if "pip install" not in block:
            lines = re.findall(r'(?:[^"\n]|"[^"]*")+', block.replace("\\\n", ""))
            yield from map(shlex.split, lines)


def follow(page):
    for program, *arguments in commands(page):
        if program == "python":
            assert arguments[0] == "-c"
            exec(arguments[1], {})
        else:
            assert program == "skcrossmap"
            if arguments[0] == "fit" and "--method" not in arguments:
                arguments += SHORT_TRAINING
            assert main(arguments) == 0, arguments


def test_the_shell_commands_work(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for page, printed, written in [
        ("getting-started.md", "dog\thund\t", "en.mapped.vec"),
        ("command-line.md", "house\thaus\t", "study.png"),
        ("from-other-tools.md", "Fitted multi-step", "de.out.vec"),
    ]:
        Path(written).unlink(missing_ok=True)
        follow(page)
        assert printed in capsys.readouterr().out
        assert Path(written).stat().st_size


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_documented(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    options = set(re.findall(r"(?m)(?:^  |, )(--[a-z-]+)", capsys.readouterr().out))
    assert "--json" in options
    text = read("command-line.md")
    assert f"| `{command}" in text
    if command in OWN_PAGES:
        text += read(OWN_PAGES[command])
    assert options <= set(re.findall(r"--[a-z-]+", text))


def test_links_and_named_examples_exist():
    for page in ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md"):
        text = page.read_text(encoding="utf-8")
        paths = [page.parent / link for link in re.findall(r"\]\(([\w./-]+)[#)]", text)]
        paths += [ROOT / name for name in re.findall(r"\bexamples/[\w/]+\.py", text)]
        assert [path for path in paths if not path.exists()] == [], page
