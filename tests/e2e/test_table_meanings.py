"""Tables whose headings or cells could be taken for something else."""

import json

import pandas as pd
import pytest
from harness_files import scores, warnings, write

FRAME = pd.DataFrame({"task": ["t1", "t2"], "score": [1, 0]})


@pytest.fixture
def show(fewrun):
    def shown(content, *flags, name="r.csv"):
        write(fewrun.folder / name, content)
        return fewrun.json("show", name, *flags)

    return shown


def test_fractions_under_a_percent_heading_are_fractions(show):
    shown = show("task,Score (%)\nt1,1\nt2,0.5\n")
    assert scores(shown) == {"r": 0.75} and "Score (%)" in warnings(shown)


@pytest.mark.parametrize(
    "headings, first, second",
    [("temperature,open_weights", "0.7,TRUE", "1,TRUE"), ("Sum", "2", "2"), ("rank", "1", "2")],
)
def test_a_wide_tables_other_columns_are_no_tasks(show, headings, first, second):
    shown = show(f"system,t1,t2,t3,t4,{headings}\na,1,1,0,0,{first}\nb,0,0,1,1,{second}\n")
    assert scores(shown) == {"a": 0.5, "b": 0.5}
    assert all(heading in warnings(shown) for heading in headings.split(","))


def test_a_table_of_systems_may_have_a_column_of_numbers(fewrun):
    write(fewrun.folder / "set/runs.csv", "system,task,score\na,t1,1\nb,t1,0\n")
    write(fewrun.folder / "set/systems.csv", "system,model,effort,price\na,x,low,0.5\nb,y,high,4\n")
    shown = fewrun.json("show", "set")
    assert (scores(shown), shown["tasks"]) == ({"a": 1, "b": 0}, 1)


def test_blanks_among_nothing_but_passes_are_ambiguous(fewrun):
    write(fewrun.folder / "r.csv", "system,t1,t2,t3\na,1,,\nb,1,1,\nc,,1,1\n")
    assert "failed or not run" in fewrun.error("show", "r.csv")


def test_a_subject_beside_a_model_is_a_topic(show):
    assert scores(show("model,subject,question_id,correct\na,law,q1,1\nb,law,q1,0\n")) == {
        "a": 1,
        "b": 0,
    }


def test_a_task_beside_a_doc_id_is_a_suite(show):
    rows = "".join(f"m,{suite},{row},{row}\n" for suite in "xy" for row in (0, 1))
    assert show("model,task,doc_id,score\n" + rows)["tasks"] == 4


@pytest.mark.parametrize("heading", ["Cost (tokens)", "Cost (EUR)"])
def test_a_cost_in_another_unit_is_not_dollars(show, heading):
    shown = show(f"task,score,{heading}\nt1,1,900\n")
    assert shown["benchmarks"][0]["task_list"][0]["cost_usd"] is None
    assert heading in warnings(shown)


def test_a_cost_below_a_cent(show):
    (task,) = show("task,score,cost\nt1,1,<$0.01\n")["benchmarks"][0]["task_list"]
    assert 0 < task["cost_usd"] <= 0.01


@pytest.mark.parametrize(
    "content, expected",
    [
        ({"t1": [1, 0, 1, 1], "t2": [0, 0, 0, 1]}, {"r": 0.5}),
        (
            {"a": {"t1": [1, 0], "t2": [0, 0]}, "b": {"t1": [1, 1], "t2": [0, 1]}},
            {"a": 0.25, "b": 0.75},
        ),
        ({"t1": {"successes": 3, "trials": 4}}, {"r": 0.75}),
        ({"t1": {"successes": 1, "trials": 1}, "t2": {"successes": 0, "trials": 1}}, {"r": 0.5}),
        (json.loads(FRAME.to_json(orient="index")), {"r": 0.5}),
        (json.loads(FRAME.to_json(orient="split")), {"r": 0.5}),
    ],
)
def test_json_shapes(show, content, expected):
    assert scores(show(content, name="r.json")) == expected


def test_a_pivot_table(show):
    table = "Row Labels,t1,t2,Grand Total\na,1,0,1\nb,1,1,2\nGrand Total,2,1,3\n"
    assert scores(show("Sum of score,Column Labels,,\n" + table)) == {"a": 0.5, "b": 1}


@pytest.mark.parametrize("yes, no", [("t", "f"), ("C", "I"), ("✔️", "❌"), ("WAHR", "FALSCH")])
def test_words_for_pass_and_fail(show, yes, no):
    assert scores(show(f"task,score\nt1,{yes}\nt2,{no}\nt3,{no}\nt4,{no}\n")) == {"r": 0.25}


@pytest.mark.parametrize("date", ["2/13/25", "13-Feb-25", "13-02-2025"])
def test_dates(show, date):
    shown = show(f"system,task,score,date\na,t1,1,{date}\n")
    assert shown["benchmarks"][0]["leaderboard"][0]["date"] == "2025-02-13"


def test_markdown_marks_are_not_data(show):
    matrix = "| Task | v1 | v2 |\n|---|:-:|--:|\n| `p` | failed (crash) | **solved** |\n"
    matrix += "| q | solved | solved |\n"
    assert scores(show(matrix, name="r.md")) == {"v1": 0.5, "v2": 1}
    table = "| task | score |\n|---|---|\n| `p` | 1 |\n| [q](q.log) | 0 |\n"
    table += "| **Mean of all** | **0.5** (1/2) |\n"
    shown = show(table, name="r.md")
    assert [row["task"] for row in shown["benchmarks"][0]["task_list"]] == ["p", "q"]
    assert scores(shown) == {"r": 0.5} and "no score" not in warnings(shown)


def test_a_setting_is_the_same_however_it_is_typed(show):
    rows = "m;low;0.5;t1;1\nm;Low;0,5;t2;0\nm;high;1;t1;1\nm;HIGH;1,0;t2;1\n"
    assert sorted(scores(show("model;effort;temperature;task;score\n" + rows)).values()) == [0.5, 1]


def test_a_total_does_not_hide_the_only_column_of_scores(show):
    assert scores(show("task,rate\nt1,1\nt2,0.5\nTotal,1.5\n")) == {"r": 0.75}


def test_the_tasks_may_stand_after_a_column_for_each_system(show):
    assert scores(show("a,b,task\n1,0,t1\n1,1,t2\n")) == {"a": 1, "b": 0.5}
