"""The manual's links, and its Python reference."""

import re

import pytest

import inkproof
from docs import api
from tests.helpers import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_source_file_that_is_named_exists(page):
    for path in set(re.findall(r"`(\w+/[\w/]+\.py)`", page.read_text())) - {"pipeline/stages/count.py"}:  # an example
        assert (ROOT / path).exists() or (ROOT / "src/inkproof" / path).exists(), path


def test_the_reference_is_current_and_whole():
    assert api.PAGE.read_text() == api.page(), "run `python docs/api.py`"
    assert sorted(api.PUBLIC) == inkproof.__all__
