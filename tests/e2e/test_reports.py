"""--report on every command that has it. Set FEWRUN_SCREENSHOTS to a folder to see the pages."""

import html
import json
import os
import re
from pathlib import Path

import pytest
from live_support import Benchmark, calls, write_table

SCRIPT = "<script>"
MARKUP = "</script><img src=x onerror=alert(1)>'\"&amp;{body}"
PLAIN_TASKS = [f"t{at:02}" for at in range(57)]


class Reports:
    """A simulated benchmark with markup in every kind of name, and each command's page."""

    def __init__(self, fewrun):
        self.fewrun = fewrun
        benchmark = Benchmark(fewrun, tasks=PLAIN_TASKS)
        runs, systems = [], []
        for at, name in enumerate([SCRIPT, MARKUP, *(f"s{at}" for at in range(28))]):
            ability = (at * 7 % 30 - 15) / 8
            odd = {MARKUP: int(ability < 0), "unsolved": 0, "trivial": 1}
            for task, score in (benchmark.outcomes(ability) | odd).items():
                runs.append([name, task, score, 0.2 + at / 50])
            systems.append([name, f"m{at}", [MARKUP, "north", "south"][at % 3]])
        write_table(fewrun.folder / "runs.csv", ["system", "task", "score", "cost_usd"], runs)
        write_table(fewrun.folder / "systems.csv", ["system", "model", "family"], systems)
        source = ["runs.csv", "--systems", "systems.csv", "--benchmark", MARKUP]
        fewrun("fit", *source, "-o", "cal.json", "--credit", MARKUP, "--public-runs")

        strong = {"trivial": 0, MARKUP: 0, "unsolved": 1} | benchmark.outcomes(1.2)
        weak = benchmark.results("weak.csv", benchmark.outcomes(-1.2))
        rows = [[SCRIPT, task, score] for task, score in list(strong.items())[:25]]
        write_table(fewrun.folder / "target.csv", ["system", "task", "score"], rows)
        agent = benchmark.agent(strong, cost=0.5)
        field = ["--candidates", f"{SCRIPT},{MARKUP}", "--max-runs", 8, "--out", "race"]
        commands = {
            "estimate": ["estimate", "cal.json", "target.csv"],
            "run": ["run", "cal.json", "--cmd", agent, "--max-tasks", 8, "--out", "out"],
            "compare": ["compare", "cal.json", "target.csv", weak],
            "compare-live": ["compare", "cal.json", "--cmd-a", agent, weak, "--out", "gate"],
            "rank": ["rank", "cal.json", "runs.csv"],
            "race": ["race", "cal.json", "--cmd", agent, *field],
            "trend": ["trend", "cal.json", "runs.csv"],
            "backtest": ["backtest", *source, "--method", "auto,sample", "--draws", 2],
            "show-bank": ["show", *source],
            "show-calibration": ["show", "cal.json"],
        }
        self.results = {
            name: fewrun.json(*command, "--report", self.path(name), expect=None)
            for name, command in commands.items()
        }

    def path(self, name):
        return self.fewrun.folder / f"{name}.html"

    def layer(self, name, chart, shape):
        """The marks of each layer of this shape, as the page holds them."""
        return [one["marks"] for one in charts(self.path(name))[chart] if one["shape"] == shape]


CHART_COUNTS = {
    "estimate": 4,
    "run": 4,
    "compare": 3,
    "compare-live": 4,
    "rank": 2,
    "race": 2,
    "trend": 1,
    "backtest": 5,
    "show-bank": 4,
    "show-calibration": 3,
}


def charts(path):
    found = re.findall(r"data-chart='([^']*)'", path.read_text())
    return {chart["title"]: chart["layers"] for chart in map(json.loads, map(html.unescape, found))}


def headline(path):
    return html.unescape(re.search("<h1>(.*)</h1>", path.read_text())[1])


@pytest.fixture(scope="module")
def made_once():
    return {}


@pytest.fixture
def reports(fewrun, made_once):
    """Kept in the folder of the first test that asks."""
    if not made_once:
        made_once["reports"] = Reports(fewrun)
    return made_once["reports"]


def assert_sound(browser, path):
    """Every chart has all of its layers drawn inside it, and nothing went wrong or out."""
    drawn = browser.evaluate(
        """[...document.querySelectorAll("figure > svg")].map((svg) => {
             const frame = svg.getBoundingClientRect();
             return [...svg.querySelectorAll("g")].filter((layer) => {
               const box = layer.getBoundingClientRect();
               return layer.childElementCount > 0 &&
                      box.left >= frame.left && box.right <= frame.right &&
                      box.top >= frame.top && box.bottom <= frame.bottom;
             }).length;
           })"""
    )
    assert drawn == [len(layers) for layers in charts(path).values()]
    assert all(drawn)
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert browser.complaints() == []
    assert browser.requests() == [path.as_uri()]


@pytest.mark.parametrize("name", CHART_COUNTS)
@pytest.mark.parametrize("width, dark", [(1100, False), (360, True)], ids=["desk", "dark-phone"])
def test_a_page_draws_offline_and_names_stay_text(reports, browser, name, width, dark):
    browser.open(reports.path(name), width, dark)
    assert len(browser.texts("figure > svg")) == CHART_COUNTS[name]
    assert MARKUP in browser.texts("h1, .detail")[name == "trend"]
    assert {SCRIPT, MARKUP} <= set(browser.texts("td"))
    if name not in ("backtest", "rank", "race", "trend"):  # Whose legends name no families.
        assert MARKUP in browser.texts(".legend span")
    assert len(browser.texts("script, img")) == 1
    paper = browser.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (paper == "rgb(255, 255, 255)") != dark
    assert_sound(browser, reports.path(name))
    if folder := os.environ.get("FEWRUN_SCREENSHOTS"):
        browser.screenshot(Path(folder) / f"{name}-{width}.png")


@pytest.mark.parametrize("width", [1100, 360])
def test_long_names_stay_readable_on_the_pages_of_suites_sweeps_and_days(fewrun, browser, width):
    names = [f"gpt-4o-2024-05-13-transformers_pi_detector-{end}" for end in ("a", MARKUP)]
    bench = Benchmark(fewrun, tasks=PLAIN_TASKS)
    rows = [
        [name, benchmark, *run]
        for at, name in enumerate(names)
        for benchmark in "xy"
        for run in bench.outcomes(1 - 3 * at).items()
    ]
    write_table(fewrun.folder / "runs.csv", ["system", "benchmark", "task", "score"], rows)
    write_table(fewrun.folder / "cells.csv", ["system", "model"], zip(names, names, strict=True))
    (fewrun.folder / "suite.yaml").write_text("x: cal.json\ny: cal.json")
    day = ["watch", "cal.json", "runs.csv", "--benchmark", "x", "--history", "h", "--system"]
    fewrun(*day, names[0])
    for command in (
        ["estimate", "suite.yaml", "runs.csv", "--system", names[1]],
        [
            "compare",
            "suite.yaml",
            "runs.csv",
            "runs.csv",
            "--system-a",
            names[0],
            "--system-b",
            names[1],
        ],
        [*day, names[1]],
        [
            "rank",
            "cal.json",
            "runs.csv",
            "--benchmark",
            "x",
            "--systems",
            "cells.csv",
            "--factor",
            "model",
        ],
        ["rank", "suite.yaml", "runs.csv"],
    ):
        fewrun(*command, "--report", "page.html", expect=None)
        browser.open(fewrun.folder / "page.html", width)
        assert_sound(browser, fewrun.folder / "page.html")
        assert len(browser.texts("script, img")) == 1 and names[1] in browser.texts("body")[0]
        (fewrun.folder / "page.html").unlink()
    assert width < 500 or set(names) <= set(browser.texts(".label text"))


def test_pointing_at_a_mark_names_it_as_text(reports, browser):
    browser.open(reports.path("estimate"))
    browser.point_at("g.target circle")
    assert browser.texts(".tip:not([hidden])")[0].startswith(SCRIPT + "\n")


def test_charts_follow_the_window(reports, browser):
    browser.open(reports.path("estimate"))
    browser.resize(400)
    browser.evaluate(
        "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
    )
    assert browser.evaluate("document.querySelector('figure > svg').viewBox.baseVal.width") < 400


def test_the_answer_and_tables_need_no_script(reports, browser):
    browser.open(reports.path("estimate"), scripts=False)
    score = f"{100 * reports.results['estimate']['score']:.1f}%"
    assert browser.texts("h1") == [f"{SCRIPT} would score about {score} on {MARKUP}."]
    assert browser.texts("figure > svg") == []
    assert browser.texts(".marked td")[:3] == [
        str(reports.results["estimate"]["rank"]),
        f"{SCRIPT}, estimated",
        score,
    ]


def test_the_policy_stops_markup_that_got_in(reports, browser, tmp_path):
    intruder = "<script>document.title = 'ran'</script></main>"
    (tmp_path / "page.html").write_text(
        reports.path("run").read_text().replace("</main>", intruder)
    )
    browser.open(tmp_path / "page.html")
    assert browser.evaluate("document.title") != "ran"
    assert "Content Security Policy" in str(browser.complaints())


def test_the_path_is_what_the_live_run_saw(reports):
    [band] = reports.layer("run", "The estimate and its interval after each run", "band")
    history = reports.results["run"]["history"]
    assert len(history) == 8
    for key, drawn in [("score", "y"), ("low", "low"), ("high", "high")]:
        assert [mark[drawn] for mark in band] == pytest.approx(
            [step[key] for step in history], abs=1e-5
        )


def test_the_cost_chart_and_the_curve_hold_the_printed_figures(reports):
    frontier = [one for one in reports.results["rank"]["systems"] if one["on_frontier"]]
    for one, [mark] in zip(
        frontier, reports.layer("rank", "Cost against score", "target"), strict=False
    ):
        assert (mark["x"], mark["y"]) == pytest.approx(
            (one["cost_per_task_usd"], one["score"]), abs=1e-5
        )
        assert one["system"].startswith(mark["label"].split("…")[0])
    [band] = reports.layer("trend", "The score and its interval by version", "band")
    lows = [version["low"] for version in reports.results["trend"]["versions"]]
    assert frontier and [mark["low"] for mark in band] == pytest.approx(lows, abs=1e-5)


def test_planted_surprises_are_listed(reports):
    _, passes, failures = reports.layer(
        "estimate", "Each task's result against expectation", "dots"
    )
    assert passes[0]["tip"].startswith("unsolved\n")
    assert failures[0]["tip"].startswith("trivial\n")


def test_the_backtest_charts_hold_the_printed_figures(reports):
    rows = reports.results["backtest"]["rows"]
    for chart, x, y in [
        ("By tasks", "budget", "mae"),
        ("By dollars", "cost_usd", "mae"),
        ("By tasks, for the 90% interval", "budget", "coverage"),
    ]:
        marks = sum(reports.layer("backtest", chart, "curve"), [])
        assert [mark["x"] for mark in marks] == pytest.approx([row[x] for row in rows], abs=1e-5)
        assert [mark["y"] for mark in marks] == pytest.approx([row[y] for row in rows], abs=1e-5)
    auto, _ = reports.layer("backtest", "By level, at 20 tasks", "curve")
    coverage = {mark["x"]: mark["y"] for mark in auto}
    assert coverage[0.5] < coverage[0.9] == pytest.approx(rows[2]["coverage"], abs=1e-5)


def test_planted_bad_tasks_are_listed(reports):
    page = reports.path("show-bank").read_text()
    found = re.findall("<td class='name'>([^<]*)</td><td class='text'>([^<]*)<", page)
    findings = {html.unescape(task): finding for task, finding in found}
    assert findings[MARKUP] == "Weaker systems do better"
    assert findings["unsolved"] == "Every system failed"
    assert findings["trivial"] == "Every system passed"


def test_a_comparison_leads_with_its_verdict(reports):
    assert reports.results["compare-live"]["verdict"] == "better"
    assert headline(reports.path("compare-live")) == f"gate-a is better than weak on {MARKUP}."


@pytest.mark.parametrize(("lead", "claim", "code"), [(0, "at most", 0), (-4, "more than", 1)])
def test_a_gate_leads_with_its_own_question(fewrun, lead, claim, code):
    benchmark = Benchmark(fewrun, method="sample")
    benchmark.results("old.csv", benchmark.outcomes(1))
    benchmark.results("new.csv", benchmark.outcomes(1 + lead))
    gate = "compare cal.json new.csv old.csv --no-worse-than 20 --report page.html"
    fewrun(*gate.split(), expect=code)
    assert headline(fewrun.folder / "page.html").startswith(f"new is {claim} 20 points behind old")


@pytest.mark.parametrize(
    "command",
    [
        "estimate cal.json one.csv",
        "estimate cal.json all.csv",
        "compare cal.json one.csv one.csv",
        "backtest bank.csv --method sample --budgets 0 --draws 1",
        "show one.csv",
    ],
)
def test_the_least_and_the_most_data_still_draw(fewrun, browser, command):
    benchmark = Benchmark(fewrun, method="sample")
    benchmark.results("one.csv", {"t000": 1})
    benchmark.results("all.csv", benchmark.outcomes(0))
    assert fewrun(*command.split(), "--report", "page.html", expect=None).returncode in (0, 3)
    browser.open(fewrun.folder / "page.html")
    assert_sound(browser, fewrun.folder / "page.html")


@pytest.mark.parametrize("flags", [[], ["--public-runs"]])
def test_only_a_calibration_of_public_runs_maps_its_references(fewrun, reports, flags):
    fewrun("fit", reports.fewrun.folder / "runs.csv", "-o", "own.json", "--no-backtest", *flags)
    fewrun("show", "own.json", "--report", "own.html")
    assert ("map of systems" in (fewrun.folder / "own.html").read_text().lower()) == bool(flags)


def test_a_piped_table_is_shown_with_its_map(fewrun):
    Benchmark(fewrun, method="sample")
    fewrun("show", "-", "--report", "page.html", input=(fewrun.folder / "bank.csv").read_text())
    assert "map of systems" in (fewrun.folder / "page.html").read_text().lower()


def test_a_report_changes_no_figure_and_is_the_same_each_time(reports):
    fewrun = reports.fewrun
    assert fewrun.json("estimate", "cal.json", "target.csv") == reports.results["estimate"]
    fewrun("estimate", "cal.json", "target.csv", "--report", "again.html", "--threads", 1)
    assert reports.path("again").read_text() == reports.path("estimate").read_text()


def test_a_guarantee_has_a_page_whatever_the_order_of_its_results(fewrun):
    benchmark = Benchmark(fewrun)
    tasks = fewrun("plan", "cal.json", "-n", 12, "--guarantee").stdout.split()
    benchmark.results("drawn.csv", {task: at % 2 for at, task in enumerate(reversed(tasks))})
    result = fewrun.json(
        "estimate", "cal.json", "drawn.csv", "--guarantee", "--report", "page.html"
    )
    band = charts(fewrun.folder / "page.html")["The estimate and its interval after each run"][0]
    assert band["marks"][-1]["low"] == pytest.approx(result["low"], abs=1e-5)


@pytest.mark.parametrize(
    "path, cause",
    [
        ("absent/page.html", "No such file"),
        (".", "not an ordinary file"),
        ("bank.csv", "not overwritten"),
    ],
)
def test_a_bad_path_is_refused_before_any_task_is_paid_for(fewrun, path, cause):
    benchmark = Benchmark(fewrun)
    agent = benchmark.agent(benchmark.outcomes(0))
    assert cause in fewrun.error(
        "run", "cal.json", "--cmd", agent, "--max-tasks", 2, "--out", "out", "--report", path
    )
    assert calls(fewrun) == []
    assert (fewrun.folder / "bank.csv").read_text().startswith("system,")


def test_a_report_may_go_into_the_new_folder_of_its_run(fewrun):
    benchmark = Benchmark(fewrun)
    agent = benchmark.agent(benchmark.outcomes(0))
    for tasks in (2, 3):
        fewrun(
            "run",
            "cal.json",
            "--cmd",
            agent,
            "--max-tasks",
            tasks,
            "--out",
            "out/",
            "--report",
            "out/page.html",
        )
        assert f"from {tasks} of 40 tasks" in (fewrun.folder / "out/page.html").read_text()


def test_a_report_that_fails_late_does_not_lose_the_result(fewrun):
    benchmark = Benchmark(fewrun)
    (fewrun.folder / "pages").mkdir()
    agent = benchmark.agent(benchmark.outcomes(0), before="rmdir pages")
    done = fewrun(
        "run",
        "cal.json",
        "--cmd",
        agent,
        "--max-tasks",
        1,
        "--out",
        "out",
        "--report",
        "pages/page.html",
        expect=2,
    )
    assert "Estimated score" in done.stdout
    assert "there is no report: pages/page.html" in done.stderr


def sections(path):
    """The titles above the fold, and those below it."""
    above, _, below = path.read_text().partition("<details class='fold'>")
    return [re.findall("<h2>(.*)</h2>", part) for part in (above, below)]


def test_pages_name_their_subject_and_list_its_groups_and_tasks(fewrun, tmp_path):
    examples = Path(__file__).resolve().parents[2] / "examples"
    rows = [
        line.partition(",")[2]
        for line in (examples / "simulated-main.csv").read_text().splitlines()
    ]
    (tmp_path / "tuesday.csv").write_text("\n".join(rows))
    for command, *results in (
        ["estimate", "tuesday.csv"],
        ["compare", "tuesday.csv", examples / "simulated-change.csv"],
        ["rank", "tuesday.csv", examples / "simulated-change.csv"],
        ["trend", examples / "simulated-change.csv", "tuesday.csv"],
    ):
        fewrun(command, "swe-bench-verified", *results, "--report", "page.html", expect=None)
        page = (tmp_path / "page.html").read_text()
        above, below = sections(tmp_path / "page.html")
        assert "tuesday" in page.partition("</header>")[0]
        assert {"Scores by group", "Every task run"} <= set(above)
        assert all(f">{row.split(',')[0]}<" in page for row in rows[1:]) and ">django<" in page
        assert not any("map" in title for title in above)
        assert any("map" in title for title in below) == (command in ("estimate", "compare"))
