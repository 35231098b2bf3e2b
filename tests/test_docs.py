"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from meugui.cli import main
from meugui.resources import EXAMPLES

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Python blocks, and the commands that name an example file, in the order of the page."""
    pattern = r"^```python\n(.*?)^```$|^(?:\$ | {4})?meugui ((?:solve|analyze|convert|report) .*?)$"
    found = re.findall(pattern, page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    commands = ((code, shlex.split(line, comments=True)) for code, line in found)
    return [(code, words) for code, words in commands if code or (EXAMPLES / words[1]).is_file()]


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, qapp):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    names = {}
    for code, words in examples(page):
        if code:
            exec(compile(code, page.name, "exec"), names)
        else:
            assert main(words) == 0, words


def sections(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8"))
    for path, section in links:
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not section or section in sections(target), f"{path}#{section}"
