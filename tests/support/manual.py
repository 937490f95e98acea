"""Reads the code blocks of the manual. Run as a script, it runs one page's blocks in order."""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
GUIDES = [page for page in PAGES if page.parent.name != "docs"]


def blocks(page, *languages):
    fenced = re.findall(r"^( *)```(\w*)\n(.*?)^\1```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(kind, textwrap.dedent(code)) for _, kind, code in fenced if kind in languages]


def needs_inspect(code):
    return "inspect_ai" in code


def check_output(shown, printed):
    """Numbers may differ in their last digit, as they do between processors."""
    number = r"\d+\.?\d*"
    assert re.sub(number, "", shown).split() == re.sub(number, "", printed).split(), printed
    for first, second in zip(*(re.findall(number, text) for text in (shown, printed)), strict=True):
        assert abs(float(first) - float(second)) < 1.5 * 0.1 ** len(first.partition(".")[2]), (
            printed
        )


def run_page(page):
    """Python blocks share their variables. A text block is the last shell block's output."""
    variables, printed = {}, None
    for kind, code in blocks(page, "sh", "python", "text"):
        if kind == "python" and not needs_inspect(code):
            exec(compile(code, page.name, "exec"), variables)
        elif kind == "sh":
            # CI runs ./dev itself, and a gate's exit code is its answer.
            script = re.sub(r"(?m)^\./dev\b.*$", "", code)
            script = re.sub(r"(?m)  +# exits with (\d)$", r" && exit 99 || [ $? = \1 ]", script)
            printed = subprocess.check_output(
                ["bash", "-exc", script], stdin=subprocess.DEVNULL, text=True
            )
        elif kind == "text" and printed is not None:
            check_output(code, printed)


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))
