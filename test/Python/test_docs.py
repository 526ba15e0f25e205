"""Every example in a docstring, and every `pycon` block in the docs, is a doctest."""

import doctest
import re
from pathlib import Path

import numpy as np
import pytest
import reduc
from reduc import agg

ROOT = Path(__file__).parents[2]


def session_of(page):
    """A page's `pycon` blocks, with the other lines blank to keep the line numbers."""
    pieces = re.split(r"(?ms)(?<=^```pycon\n)(.*?)(?=^```)", page.read_text())
    pieces[::2] = ["\n" * prose.count("\n") for prose in pieces[::2]]
    return "".join(pieces)


DOCSTRINGS = {module.__name__: module.__doc__ for module in (reduc, agg)} | {
    f"{module.__name__}.{name}": getattr(module, name).__doc__
    for module in (reduc, agg)
    for name in module.__all__
}
PAGES = {
    str(page.relative_to(ROOT)): session_of(page)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
SESSIONS = {
    name: text for name, text in (DOCSTRINGS | PAGES).items() if ">>>" in (text or "")
}


@pytest.mark.parametrize("name", SESSIONS)
def test_examples_print_what_they_show(name):
    names = {"np": np, "reduc": reduc, "agg": agg}
    test = doctest.DocTestParser().get_doctest(SESSIONS[name], names, name, name, 0)
    report = []
    runner = doctest.DocTestRunner(verbose=False)
    assert runner.run(test, out=report.append).failed == 0, "".join(report)


def test_every_public_name_has_a_docstring():
    assert [name for name, text in DOCSTRINGS.items() if not text] == []
