"""Reads the README and the pages under docs/."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
_FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def snippets(page, language):
    """The line number and the text of each fenced block in a language."""
    text = PAGES[page].read_text()
    found = (match for match in _FENCED.finditer(text) if match[1] == language)
    return [(text.count("\n", 0, match.start(2)) + 1, match[2]) for match in found]


def prose(page):
    return _FENCED.sub("", PAGES[page].read_text())


def table_rows(page, heading):
    """The cells of each row under a heading, without the table's own heading."""
    section = prose(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("|")]
    return rows[2:]


def code_spans(text):
    return re.findall(r"`([^`]+)`", text)
