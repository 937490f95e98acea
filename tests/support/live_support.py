"""A simulated benchmark and a stand-in agent, for the tests of the live commands."""

import csv
import json
import math
import os
import random
import shlex
import signal
import subprocess
import time
from pathlib import Path

QUICK = ("--out", "out", "--retry-delay", 0)
AWKWARD_IDS = [
    "two words",
    "it's",
    'say "hi"',
    "$(touch pwned)",
    "`touch pwned`",
    "; touch pwned",
    "../../pwned",
    "-rf",
    "--help",
    "{out}",
    "a,b",
    "*",
    "${HOME}",
    "naïve",
    "x" * 300,
]


def write_table(path, header, rows):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


class Benchmark:
    """Tasks that follow a two-parameter logistic model, fitted to `cal.json`."""

    def __init__(self, fewrun, tasks=40, costs=None, method="irt", name="simulated", trials=1):
        self.folder = fewrun.folder
        self.tasks = [f"t{at:03}" for at in range(tasks)] if isinstance(tasks, int) else tasks
        self.random = random.Random(1)
        self.curves = {
            task: (self.random.gauss(0, 1.2), 1.5 * math.exp(self.random.gauss(0, 0.3)))
            for task in self.tasks
        }
        rows = []
        for system in range(24):
            ability = self.random.gauss(0, 1)
            for trial in range(trials):
                for task, score in self.outcomes(ability).items():
                    rows.append([f"s{system}", task, trial, score, costs(task) if costs else ""])
        write_table(
            self.folder / "bank.csv", ["system", "task", "trial", "score", "cost_usd"], rows
        )
        fewrun("fit", "bank.csv", "-o", "cal.json", "--method", method, "--benchmark", name)

    def outcomes(self, ability):
        return {
            task: int(self.random.random() < 1 / (1 + math.exp(slope * (difficulty - ability))))
            for task, (difficulty, slope) in self.curves.items()
        }

    def results(self, name, outcomes):
        write_table(self.folder / name, ["task", "score"], outcomes.items())
        return name

    def agent(self, outcomes, name="agent", before="", cost=None):
        """A command that answers from `outcomes`, after shell lines `before`, which see $score."""
        cases = "".join(
            f"{shlex.quote(task)}) score={score};;\n" for task, score in outcomes.items()
        )
        price = f', "cost_usd": {cost}' if cost is not None else ""
        body = f"""case "$1" in\n{cases}*) exit 99;;\nesac\n{before}
            echo '{{"score": '"$score"'{price}}}'"""
        return script(self.folder, body, name)


def script(folder, body, name="agent"):
    """The template of a shell script that gets the task and {out}, and notes each call."""
    path = Path(folder) / f"{name}.sh"
    path.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$1\" >> {name}.calls\n{body}\n")
    path.chmod(0o755)
    return f"./{name}.sh {{task}} {{out}}"


def lines(path):
    return Path(path).read_text().splitlines() if Path(path).exists() else []


def calls(fewrun, name="agent"):
    return lines(fewrun.folder / f"{name}.calls")


def journal(folder):
    return [json.loads(line) for line in lines(Path(folder) / "fewrun-journal.jsonl")]


def start(fewrun, *arguments, **options):
    return subprocess.Popen(
        [fewrun.path, *map(str, arguments), "--json"],
        cwd=fewrun.folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.01)


def kill_at_random(fewrun, command, kills, started):
    """Starts the command and kills it, this many times. `started` counts the agents' calls."""
    chance = random.Random(5)
    for _ in range(kills):
        before = started()
        process = start(fewrun, *command)
        # Most kills wait for the loop to be at work; the others hit its start and recovery.
        if chance.random() < 0.8:
            wait_until(lambda before=before: started() > before)
        time.sleep(chance.uniform(0, 0.05))
        chance.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
        process.communicate()
        assert process.returncode == -signal.SIGKILL


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
