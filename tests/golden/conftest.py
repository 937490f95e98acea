import json
import re
import shlex
import shutil

import pytest
from manual import ROOT
from mock_models import MockServer, write_simulated_runs


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    """The simulated examples, and simulated agents with traces."""
    folder = tmp_path_factory.mktemp("inputs")
    for example in ROOT.glob("examples/simulated-*"):
        shutil.copy(example, folder / example.name.removeprefix("simulated-"))
    categories = (f"ticket-{at:02},{'bug' if at % 3 else 'feature'}\n" for at in range(60))
    (folder / "categories.csv").write_text("task,category\n" + "".join(categories))
    skills = {f"agent-{index}": 0.05 + index / 15 for index in range(14)}
    write_simulated_runs(folder / "traced", skills, tasks=20)
    write_simulated_runs(folder / "traced-new", {"newcomer": 0.7}, tasks=4)
    write_simulated_runs(folder / "traced-few", {"a": 0.2, "b": 0.8})

    header, *rows = (folder / "references.csv").read_text().splitlines(keepends=True)
    for name, wanted in (("earlier", "12"), ("later", "34")):
        kept = [row for row in rows if row.split(",")[0][-1] in wanted]
        (folder / f"{name}.csv").write_text(header + "".join(kept))
    return folder


@pytest.fixture
def last_json(fewrun, inputs, tmp_path):
    """Runs commands, parted by semicolons, among the inputs. URL stands for a mock model."""
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)

    def run(commands):
        with MockServer() as server:
            for command in commands.replace("URL", server.url).split(";"):
                done = fewrun(*shlex.split(command), "--json", expect=None)
                assert done.stdout, done.stderr
        printed = done.stdout.replace(str(tmp_path), ".").replace(server.url, "URL")
        if commands.startswith("watch"):
            printed = re.sub(r"\d{4}-\d\d-\d\d", "TODAY", printed)
        result = json.loads(printed)
        result.pop("encoding_cpu_seconds", None)
        return {"exit code": done.returncode, **result}

    return run
