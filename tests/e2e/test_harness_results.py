"""Harnesses' results through the command."""

import json
import shutil

import pytest
from harness_files import swe_bench_summary, write, write_harbor_trial


@pytest.fixture
def tasks(fewrun):
    """Fits `cal` to a simulated benchmark of 500 tasks in 10 repositories."""
    ids = [f"org__repo{task // 50}-{task:03}" for task in range(500)]
    rows = [
        f"s{system},{task},{int(place * 37 % 100 < 20 + 10 * system)}"
        for system in range(6)
        for place, task in enumerate(ids)
    ]
    (fewrun.folder / "references.csv").write_text("\n".join(["system,task,score", *rows]))
    fewrun("fit", "references.csv", "-o", "cal", "--method", "sample")
    return ids


def test_tasks_that_were_not_submitted_did_not_fail(fewrun, tasks):
    run = tasks[::25]
    write(fewrun.folder / "m.r.json", swe_bench_summary(tasks, run[:15], run[15:]))
    estimate = fewrun.json("estimate", "cal", "m.r.json")
    assert (estimate["tasks_run"], estimate["score"]) == (20, 0.75)


def test_the_same_report_twice_narrows_nothing(fewrun, tasks):
    run = tasks[::25]
    for name in ("m.r.json", "copy/m.r.json", "renamed/results.json"):
        write(fewrun.folder / name, swe_bench_summary(tasks, run[:15], run[15:]))
    once = fewrun.json("estimate", "cal", "m.r.json")
    for again in ("m.r.json", "copy", "renamed"):
        twice = fewrun.json("estimate", "cal", "m.r.json", again)
        assert (twice["low"], twice["high"]) == (once["low"], once["high"])
    fewrun("import", "bank", "m.r.json", "copy")
    assert fewrun.json("show", "bank")["runs"] == 20


def test_a_report_of_errors_alone_is_not_a_score_of_zero(fewrun, tasks):
    write(fewrun.folder / "m.r.json", swe_bench_summary(tasks, [], [], errors=tasks[:300]))
    assert "no usable outcomes" in fewrun.error("estimate", "cal", "m.r.json").lower()


def test_a_report_on_one_repository_gets_a_warning(fewrun, tasks):
    write(fewrun.folder / "m.r.json", swe_bench_summary(tasks, tasks[:10], tasks[10:20]))
    assert "fair spread" in str(fewrun.json("estimate", "cal", "m.r.json")["warnings"])


def test_rewards_beside_agent_time_outs_count(fewrun, tasks):
    write_harbor_trial(fewrun.folder / "job", tasks[0], 1)
    for task in tasks[100], tasks[200]:
        write_harbor_trial(fewrun.folder / "job", task, 0, "AgentTimeoutError")
    assert fewrun.json("estimate", "cal", "job")["score"] == pytest.approx(1 / 3)


def test_a_verifier_time_out_is_reported_and_offered_for_a_rerun(fewrun, tasks):
    write_harbor_trial(fewrun.folder / "job", tasks[0], 1)
    write_harbor_trial(fewrun.folder / "job", tasks[100], None, "VerifierTimeoutError")
    estimate = fewrun.json("estimate", "cal", "job")
    assert estimate["tasks_run"] == 1
    assert tasks[100] in str(estimate["warnings"])
    planned = fewrun("plan", "cal", "-n", 499, "--given", "job").stdout.split()
    assert tasks[100] in planned and tasks[0] not in planned


def grade(fewrun, tasks, name, resolved, unresolved, errors=(), empty=()):
    summary = swe_bench_summary(tasks, resolved, unresolved, errors)
    write(fewrun.folder / "out" / name, summary | {"empty_patch_ids": empty})


def predict(fewrun, patched, empty=()):
    patches = dict.fromkeys(patched, "diff") | dict.fromkeys(empty, "")
    rows = {t: {"model_name_or_path": "org/m", "model_patch": p} for t, p in patches.items()}
    write(fewrun.folder / "out/preds.json", rows)


def report(fewrun, task, resolved):
    path = fewrun.folder / f"out/logs/run_evaluation/r1/org__m/{task}/report.json"
    write(path, {task: {"patch_exists": True, "resolved": resolved}})


def runs_and_score(fewrun, *arguments):
    estimate = fewrun.json("estimate", "cal", *(arguments or ["out"]))
    return estimate["runs"], estimate["score"]


@pytest.mark.parametrize("again", ["org__m.r2.json", "org__m.r1 (1).json"])
def test_patches_graded_twice_count_once(fewrun, tasks, again):
    run = tasks[::25]
    grade(fewrun, tasks, "org__m.r1.json", run[:10], run[15:], errors=run[10:12])
    grade(fewrun, tasks, again, run[:15], run[15:])
    assert runs_and_score(fewrun) == (20, 0.75)


@pytest.mark.parametrize("run_id, only_errors", [("r1", False), ("r2", False), ("r2", True)])
def test_a_bank_takes_a_regrading_in_place_of_its_errors(fewrun, tasks, run_id, only_errors):
    run = tasks[::25]
    grade(fewrun, tasks, "org__m.r1.json", run[:10], run[15:], errors=run[10:15])
    fewrun("import", "bank", "out")
    verdicts = (run[10:15], []) if only_errors else (run[:15], run[15:])
    grade(fewrun, tasks, f"org__m.{run_id}.json", *verdicts)
    fewrun("import", "bank", "out")
    assert runs_and_score(fewrun, "bank") == (20, 0.75)


def test_the_predictions_tell_a_flaky_test_from_a_second_trial(fewrun, tasks):
    run = tasks[::25]
    predict(fewrun, run)
    grade(fewrun, tasks, "org__m.r1.json", run[:15], run[15:])
    shutil.copytree(fewrun.folder / "out", fewrun.folder / "again")
    (fewrun.folder / "again/org__m.r1.json").rename(fewrun.folder / "again/org__m.r3.json")
    assert runs_and_score(fewrun, "out", "again")[0] == 40
    grade(fewrun, tasks, "org__m.r2.json", run[:14], run[14:])
    assert runs_and_score(fewrun)[0] == 20


def test_each_openhands_report_is_of_the_model_beside_it(fewrun, tasks):
    run = tasks[::125]
    for model, passes in ("weak", 1), ("strong", 3):
        grade(fewrun, tasks, f"{model}_sdk/output.report.json", run[:passes], run[passes:])
        row = {"test_result": {}, "history": [], "metadata": {"llm": {"model": model}}}
        rows = [json.dumps(row | {"instance_id": task}) for task in run]
        (fewrun.folder / f"out/{model}_sdk/output.jsonl").write_text("\n".join(rows))
    leaderboard = fewrun.json("show", "out")["benchmarks"][0]["leaderboard"]
    scores = {row["system"]: row["score"] for row in leaderboard}
    assert scores == {"openhands__strong": 0.75, "openhands__weak": 0.25}
    assert runs_and_score(fewrun, "out", "--system", "openhands__weak") == (4, 0.25)


def test_a_bank_keeps_its_names_and_descriptions_of_harbor_jobs(fewrun, tasks):
    def job(name, reward, **kwargs):
        settings = {"agent_info": {"name": "ours"}, "config": {"agent": {"kwargs": kwargs}}}
        for task in tasks[::25]:
            write_harbor_trial(fewrun.folder / "jobs" / name, task, reward, **settings)

    job("low", 0, effort="low", api_base="one")
    (fewrun.folder / "s.csv").write_text("system,harness\nmine,My Agent\n")
    fewrun("import", "bank", "jobs", "--system", "mine", "--systems", "s.csv")
    job("low2", 0, effort="low", api_base="another")
    job("high", 1, effort="high")
    fewrun("import", "bank", "jobs")
    fewrun("import", "bank", "jobs/low", "--system", "mine")
    shown = fewrun.json("show", "bank")
    harnesses = {row["system"]: row["harness"] for row in shown["benchmarks"][0]["leaderboard"]}
    assert (shown["runs"], harnesses) == (60, {"mine": "My Agent", "ours__high": "ours"})

    fewrun("import", "apart", "jobs/low")
    assert "ours__high, ours__low" in fewrun("import", "apart", "jobs/high").stderr
    fewrun("import", "pooled", "jobs/low")
    assert (
        "score too differently" in fewrun("import", "pooled", "jobs/high", "--same-system").stderr
    )


def test_regraded_errors_take_their_verdicts(fewrun, tasks):
    run = tasks[::25]
    grade(fewrun, tasks, "org__m.r1.json", run[:10], run[15:], errors=run[10:15])
    grade(fewrun, tasks, "org__m.r2.json", run[10:15], [])
    assert runs_and_score(fewrun) == (20, 0.75)


def test_gradings_that_differ_are_trials_and_said_to_be(fewrun, tasks):
    run = tasks[::25]
    grade(fewrun, tasks, "org__m.r1.json", run[:15], run[15:])
    grade(fewrun, tasks, "org__m.r2.json", run[:5], run[5:])
    estimate = fewrun.json("estimate", "cal", "out")
    assert (estimate["runs"], estimate["score"]) == (40, 0.5)
    assert "trials of one system" in str(estimate["warnings"])


def test_a_rerun_replaces_its_empty_patch(fewrun, tasks):
    run = tasks[::25]
    grade(fewrun, tasks, "org__m.r1.json", run[:12], run[16:], empty=run[12:16])
    predict(fewrun, run[:15] + run[16:], empty=run[15:16])
    assert runs_and_score(fewrun) == (17, pytest.approx(12 / 17))
    grade(fewrun, tasks, "org__m.r2.json", run[12:15], [])
    assert runs_and_score(fewrun) == (20, 0.75)


def test_reports_mend_the_errors_of_an_older_summary(fewrun, tasks):
    run = tasks[::125]
    grade(fewrun, tasks, "org__m.r1.json", run[:1], [], errors=run[1:])
    for task, resolved in zip(run, [True, True, True, False], strict=True):
        report(fewrun, task, resolved)
    assert runs_and_score(fewrun) == (4, 0.75)


def test_empty_patches_fail_without_a_summary_once_the_rest_are_graded(fewrun, tasks):
    run = tasks[::125]
    predict(fewrun, run[:3], empty=run[3:])
    for task in run[:2]:
        report(fewrun, task, True)
    assert "want of a report" in fewrun("estimate", "cal", "out").stderr
    report(fewrun, run[2], True)
    assert runs_and_score(fewrun) == (4, 0.75)


def test_a_summary_must_tell_of_its_failures(fewrun, tasks):
    write(fewrun.folder / "out/r.json", {"resolved_ids": tasks[:3]})
    assert "which tasks failed" in fewrun.error("estimate", "cal", "out")
    write(fewrun.folder / "out/r.json", {"resolved_ids": tasks[:3], "submitted_ids": tasks[:4]})
    assert runs_and_score(fewrun) == (4, 0.75)


def test_system_picks_among_files_that_state_none(fewrun, tasks):
    for name, score in ("baseline", 0), ("candidate", 1):
        write(fewrun.folder / f"out/{name}/results.json", [{"task": tasks[0], "score": score}] * 2)
    assert runs_and_score(fewrun, "out", "--system", "candidate")[0] == 2
    assert runs_and_score(fewrun, "out", "--system", "candidate") == runs_and_score(
        fewrun, "out/candidate"
    )


@pytest.mark.parametrize("passes, unlike", [(8, False), (19, True)])
def test_pooled_files_that_score_far_apart_are_no_reruns(fewrun, tasks, passes, unlike):
    for trial, count in enumerate([5, passes]):
        scores = {task: int(at < count) for at, task in enumerate(tasks[::25])}
        rows = [{"task": task, "score": score, "trial": trial} for task, score in scores.items()]
        write(fewrun.folder / f"out/{trial}.json", rows)
    for flags, code in ([], 2 if unlike else 0), (["--same-system"], 0):
        said = fewrun("estimate", "cal", "out", *flags, expect=code).stderr
        assert ("score too differently" in said) == unlike


def test_harbor_jobs_with_other_settings_are_other_systems(fewrun, tasks):
    def job(name, task, effort):
        settings = {"agent_info": {"name": "ours"}, "config": {"agent": {"kwargs": {"e": effort}}}}
        write_harbor_trial(fewrun.folder / "jobs" / name, task, effort, **settings)

    job("low", tasks[0], 0)
    job("later", tasks[100], 1)
    assert runs_and_score(fewrun, "jobs", "--same-system") == (2, 0.5)
    job("high", tasks[0], 1)
    assert "ours__high, ours__low" in fewrun.error("estimate", "cal", "jobs")
    assert runs_and_score(fewrun, "jobs", "--system", "ours__high")[0] == 2


def test_an_unfinished_harbor_job_gets_a_warning(fewrun, tasks):
    write_harbor_trial(fewrun.folder / "job", tasks[0], 1)
    write(fewrun.folder / "job/result.json", {"n_total_trials": 5, "finished_at": None})
    assert "quicker ones" in fewrun("estimate", "cal", "job").stderr


def test_only_one_benchmark_of_several_is_read(fewrun, tasks):
    def results(*rows):
        fields = ("benchmark", "task", "score")
        write(fewrun.folder / "r.json", [dict(zip(fields, row, strict=True)) for row in rows])

    fewrun(
        "fit", "references.csv", "-o", "cal", "--method", "sample", "--benchmark", "org/arc_easy"
    )
    results(("arc_easy", tasks[0], 1), ("gsm8k", tasks[0], 0))
    assert runs_and_score(fewrun, "r.json")[0] == 1
    results(("mine", tasks[0], 1), ("smoke", "hello-world", 0))
    assert runs_and_score(fewrun, "r.json")[0] == 1
    results(("mine", tasks[0], 1), ("gsm8k", tasks[0], 0))
    assert "--benchmark" in fewrun.error("estimate", "cal", "r.json")
    assert runs_and_score(fewrun, "r.json", "--benchmark", "mine")[0] == 1


def test_a_plan_excludes_an_earlier_one_in_any_form(fewrun, tasks):
    (fewrun.folder / "done").write_text("")
    first = fewrun.json("plan", "cal", "--exclude", "done")
    write(fewrun.folder / "done", first)
    assert not set(first["tasks"]) & set(fewrun.json("plan", "cal", "--exclude", "done")["tasks"])


def test_patches_that_were_never_graded_get_advice(fewrun, tasks):
    write(fewrun.folder / "out/preds.json", {tasks[0]: {"model_patch": "diff"}})
    assert "grade it with the SWE-bench harness" in fewrun.error("estimate", "cal", "out")


@pytest.mark.parametrize("corpus, runs", [("agentdojo", 2716), ("intercode-sql", 15480)])
def test_every_trace_of_a_corpus_joins_its_run(fewrun, shared, corpus, runs):
    folder = shared / "data" / corpus
    fewrun("import", "bank", folder / "runs.csv", folder / "traces.tar.xz")
    shown = fewrun.json("show", "bank")
    assert (shown["runs"], shown["traces"]) == (runs, runs)
