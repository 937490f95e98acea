"""Redraws the guides' pictures of reports, from the simulated examples. It needs Chromium.

usage: ./dev exec python scripts/draw_reports.py
"""

import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("FEWRUN_BIN", str(ROOT / "build/release/fewrun"))
PICTURES = {
    "compare": (["change", "main"], 800),
    "rank": (["candidates"], 760),
    "trend": (["checkpoints"], 860),
}


def main() -> None:
    for command, (examples, height) in PICTURES.items():
        with tempfile.TemporaryDirectory() as folder:
            results = [f"{ROOT}/examples/simulated-{name}.csv" for name in examples]
            page = f"{folder}/page.html"
            subprocess.run([PROGRAM, command, "swe-bench-verified", *results, "--report", page])
            picture = ROOT / f"docs/images/{command}.png"
            browser = [
                "chromium",
                "--headless",
                "--no-sandbox",
                "--hide-scrollbars",
                f"--user-data-dir={folder}",
            ]
            subprocess.run(
                [*browser, f"--window-size=1000,{height}", f"--screenshot={picture}", page],
                check=True,
            )


if __name__ == "__main__":
    main()
