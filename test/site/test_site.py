"""Builds the site, which audits it against Lean, and reads it in headless Chromium."""

import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from problems import COMMAND, ROOT

WEB = ROOT / "blueprint/web"


@pytest.fixture(scope="module")
def browser():
    build = [*COMMAND, "env", sys.executable, "blueprint/tools/build.py"]
    subprocess.run(
        build, cwd=ROOT, env=os.environ | {"PYTHONPATH": str(ROOT / "pyshim")}, check=True
    )
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "put chromium on the PATH, or set CHROMIUM to a Chrome executable"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A page that must log no error, and ask for nothing outside the site's folder."""
    page = browser.new_page(viewport={"width": 1280, "height": 720}, offline=True)
    faults = []
    page.on("request", lambda r: r.url.startswith(WEB.as_uri()) or faults.append(r.url))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.message))
    yield page
    page.close()
    assert faults == []


def visit(page, name):
    page.goto((WEB / name).as_uri())
    page.evaluate("MathJax.startup.promise")


def test_every_page_renders_and_its_links_arrive(page):
    links, formulas = set(), 0
    for file in sorted(WEB.glob("*.html")):
        visit(page, file.name)
        formulas += page.locator("mjx-container > svg").count()
        # MathJax shows a command that it does not know in red.
        assert page.locator('[data-mml-node="merror"], mjx-container [fill="red"]').count() == 0, (
            file
        )
        text = page.locator("body").inner_text()
        assert not [mark for mark in ("\\(", "\\[", "\\begin", "??") if mark in text], file
        links.update(page.evaluate("[...document.links].map(link => link.href)"))
    assert formulas > 200
    for link in (link for link in links if link.startswith("file:")):
        name, _, anchor = link.removeprefix(f"{WEB.as_uri()}/").partition("#")
        assert (WEB / name).is_file(), link
        assert not anchor or f'id="{anchor}"' in (WEB / name).read_text(encoding="utf-8"), link


def test_the_first_screen_answers_the_question(page):
    visit(page, "index.html")
    expect(page.get_by_role("heading", name="When can steering")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("it can be proved or refuted")).to_be_in_viewport(ratio=1)


def test_a_node_of_the_graph_leads_to_its_declaration(page):
    visit(page, "dep_graph_document.html")
    assert page.locator("#graph .node").count() >= 40
    assert page.locator("#graph .edge").count() >= 40
    panel = page.locator('aside[id="thm:testing"]')
    expect(panel).to_be_hidden()
    page.locator('[id="node-thm:testing"]').click()
    expect(panel.locator("mjx-container > svg").first).to_be_visible()
    panel.get_by_role("link", name="exists_agrees_not_selective").click()
    expect(page.locator(":target")).to_contain_text("theorem Problem.exists_agrees_not_selective")
    expect(page.locator(":target")).to_be_in_viewport()


def test_slides_turn_and_fit_the_screen(page):
    visit(page, "slides.html")
    slides = page.locator("section").all()
    assert len(slides) >= 10
    for slide in slides:
        expect(slide).to_be_in_viewport(ratio=0.99)
        assert slide.evaluate("slide => slide.scrollHeight <= slide.clientHeight")
        page.keyboard.press("ArrowRight")
