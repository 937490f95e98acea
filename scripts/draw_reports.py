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


def draw(name: str, height: int, folder: str) -> None:
    browser = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--hide-scrollbars",
        f"--user-data-dir={folder}",
    ]
    picture = f"--screenshot={ROOT}/docs/images/{name}.png"
    subprocess.run(
        [*browser, f"--window-size=1000,{height}", picture, f"{folder}/page.html"], check=True
    )


def watch_a_month(folder: str) -> None:
    """The simulated agent gains on day 12, and loses more on day 30."""
    Path(folder, "tasks.txt").write_text("".join(f"ticket-{at:02}\n" for at in range(60)))
    for day in range(1, 31):
        percent = 45 if day == 30 else 60 if day < 12 else 85
        agent = [
            "--cmd",
            f"{ROOT}/examples/simulated-agent.sh {{task}} {percent}",
            "--system",
            f"day-{day}",
        ]
        flags = ["--history", "history", "--report", "page.html", *["--accept"] * (day == 13)]
        subprocess.run([PROGRAM, "watch", "tasks.txt", *agent, *flags], cwd=folder)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for command, (examples, height) in PICTURES.items():
            results = [f"{ROOT}/examples/simulated-{name}.csv" for name in examples]
            subprocess.run(
                [
                    PROGRAM,
                    command,
                    "swe-bench-verified",
                    *results,
                    "--report",
                    f"{folder}/page.html",
                ]
            )
            draw(command, height, folder)
        watch_a_month(folder)
        draw("watch", 900, folder)


if __name__ == "__main__":
    main()
