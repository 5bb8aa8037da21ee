"""Builds the site into blueprint/web, or with --pdf the report into blueprint/print.

The site needs Lean on the PATH; the PDF needs latexmk.
"""

import argparse
import asyncio
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import rattler
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from blueprint_audit import ROOT

BLUEPRINT = ROOT / "blueprint"
SOURCE = BLUEPRINT / "src"
GENERATED = SOURCE / "generated"
WEB = BLUEPRINT / "web"
MATHJAX = "mathjax ==3.2.2"
PAGES = Environment(
    loader=FileSystemLoader(SOURCE / "web"), autoescape=True, undefined=StrictUndefined
)


def empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


def generate() -> None:
    """Tables, figures and numbers, from each experiment's committed results."""
    empty(GENERATED)
    for report in sorted(BLUEPRINT.glob("experiments/*/report.py")):
        subprocess.run([sys.executable, report, GENERATED], check=True)


def typeset() -> None:
    """Runs plasTeX, which exits with 0 on a broken document: its log decides."""
    run = subprocess.run(
        [
            sys.executable,
            "-c",
            "from plasTeX.client import plastex; plastex()",
            "-c",
            "plastex.cfg",
            "web.tex",
        ],
        cwd=SOURCE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    if run.returncode:
        sys.exit(run.stdout)
    if faults := re.findall(r"(?:WARNING|ERROR).*(?:\n   .*)*", run.stdout, re.MULTILINE):
        sys.exit("\n".join(["The blueprint has faults:", *faults]))


async def fetch_mathjax() -> None:
    """One file with the fonts inside it, so that no page asks another host for anything."""
    with TemporaryDirectory() as prefix:
        await rattler.install(
            await rattler.solve(["conda-forge"], [MATHJAX]), prefix, show_progress=False
        )
        shutil.copy(next(Path(prefix).rglob("es5/tex-svg.js")), WEB / "js")


def write_sources() -> None:
    """A page for each Lean file, with an anchor on every line."""
    folder = WEB / "source"
    folder.mkdir()
    lexer = get_lexer_by_name("lean4", stripnl=False)
    formatter = HtmlFormatter(linespans="L", linenos="inline", style="friendly")
    (folder / "code.css").write_text(formatter.get_style_defs(".highlight"), encoding="utf-8")
    files = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): path
        for path in ROOT.glob("Steering/**/*.lean")
    }
    page = PAGES.get_template("source.html")
    for module, path in files.items():
        code = highlight(path.read_text(encoding="utf-8"), lexer, formatter)
        page.stream(title=module, code=code, modules=[]).dump(str(folder / f"{module}.html"))
    page.stream(title="Lean source", code="", modules=sorted(files)).dump(
        str(folder / "index.html")
    )


def build_site() -> None:
    subprocess.run(["lake", "build", "--quiet", "Steering"], cwd=ROOT, check=True)
    empty(WEB)
    typeset()
    shutil.rmtree(WEB / "js")  # the plugins' scripts: the graph is laid out already
    (WEB / "js").mkdir()
    asyncio.run(fetch_mathjax())
    write_sources()
    shutil.copytree(GENERATED, WEB / "figures", ignore=shutil.ignore_patterns("*.tex", "*.json"))
    numbers = json.loads((GENERATED / "study.json").read_text(encoding="utf-8"))
    PAGES.get_template("slides.html").stream(numbers).dump(str(WEB / "slides.html"))
    print(f"Open {WEB / 'index.html'}")


def build_pdf() -> None:
    options = ["-pdf", "-quiet", "-halt-on-error", "-Werror", "-outdir=../print"]
    subprocess.run(["latexmk", *options, "print.tex"], cwd=SOURCE, check=True)
    print(f"Open {BLUEPRINT / 'print/print.pdf'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pdf", action="store_true", help="build the PDF instead of the site")
    build = build_pdf if parser.parse_args().pdf else build_site
    generate()
    build()
