"""Which runs are of one system, one benchmark and one task."""

import pytest
from harness_files import (
    inspect_log,
    inspect_mean,
    inspect_sample,
    lm_eval_lines,
    scores,
    warnings,
    write,
    write_harbor_trial,
    write_lm_eval,
    write_scores,
)
from live_support import Benchmark

OURS = {"agent_info": {"name": "ours"}}
WEAK, STRONG = [1, 0, 0, 0], [1, 1, 1, 1]


def harbor_job(folder, outcomes, **config):
    for at, reward in enumerate(outcomes):
        write_harbor_trial(folder, str(at), reward, config=config, **OURS)


def inspect_run(folder, outcomes, **evaluation):
    samples = [inspect_sample(str(at), value) for at, value in enumerate(outcomes)]
    write(folder / "log.json", inspect_log(samples, folder.name, **evaluation))


def lm_eval_run(folder, outcomes, model_args):
    write_lm_eval(
        folder.parent / "m",
        {"quiz": lm_eval_lines(acc=outcomes)},
        day=len(folder.name),
        results={"quiz": {"acc,none": sum(outcomes) / 4}},
        config={"model": "hf", "model_args": model_args},
    )


def tau2_run(folder, outcomes, user):
    info = {"user_info": {"llm": user}, "agent_info": {"llm": "m"}}
    simulations = [
        {"id": f"{folder.name}{at}", "task_id": str(at), "reward_info": {"reward": reward}}
        | {"termination_reason": "user_stop"}
        for at, reward in enumerate(outcomes)
    ]
    write(folder / "results.json", {"info": info, "simulations": simulations})


def table_run(folder, outcomes, effort):
    rows = "".join(f"m,{effort},{at},{score}\n" for at, score in enumerate(outcomes))
    write(folder / "runs.csv", "model,reasoning_effort,task,score\n" + rows)


UNLIKE = {
    "harbor time limit": (harbor_job, {}, {"agent_timeout_multiplier": 3}),
    "harbor kwargs": (harbor_job, {}, {"agent": {"kwargs": {"effort": "high"}}}),
    "inspect effort": (
        inspect_run,
        {"model_generate_config": {"reasoning_effort": "low"}},
        {"model_generate_config": {"reasoning_effort": "high"}},
    ),
    "inspect limit": (inspect_run, {"config": {"message_limit": 5}}, {"config": {}}),
    "lm-eval revision": (lm_eval_run, {"model_args": "revision=a"}, {"model_args": "revision=b"}),
    "tau2 user": (tau2_run, {"user": "small"}, {"user": "large"}),
    "table effort": (table_run, {"effort": "low"}, {"effort": "high"}),
}
ALIKE = {
    "harbor address": (harbor_job, {}, {"agent": {"kwargs": {"api_base": "x", "api_key": "y"}}}),
    "inspect connections": (inspect_run, {}, {"model_generate_config": {"max_connections": 9}}),
    "lm-eval device": (lm_eval_run, {"model_args": "device=cpu"}, {"model_args": "device=cuda"}),
}


def write_both(fewrun, run, first, second):
    run(fewrun.folder / "out/one", WEAK, **first)
    run(fewrun.folder / "out/other", STRONG, **second)


@pytest.mark.parametrize("case", UNLIKE)
def test_other_settings_are_another_system(fewrun, case):
    write_both(fewrun, *UNLIKE[case])
    found = scores(fewrun.json("show", "out"))
    assert sorted(found.values()) == [0.25, 1]
    Benchmark(fewrun, list("01234567"), method="sample")
    refusal = fewrun.error("estimate", "cal.json", "out")
    assert all(name in refusal for name in found)
    for name, score in found.items():
        assert fewrun.json("estimate", "cal.json", "out", "--system", name)["score"] == score


@pytest.mark.parametrize("case", [case for case in UNLIKE if case != "table effort"])
def test_the_user_may_pool_them(fewrun, case):
    write_both(fewrun, *UNLIKE[case])
    assert list(scores(fewrun.json("show", "out", "--same-system")).values()) == [0.625]


@pytest.mark.parametrize("case", ALIKE)
def test_plumbing_is_no_setting(fewrun, case):
    write_both(fewrun, *ALIKE[case])
    assert list(scores(fewrun.json("show", "out")).values()) == [0.625]


def test_a_key_among_the_settings_is_not_stored(fewrun):
    kwargs = {"api_key": "sk-secret-1", "note": "sk-secret-2" * 4, "env": {"TOKEN": "sk-secret-3"}}
    write_both(fewrun, harbor_job, {}, {"agent": {"kwargs": kwargs}})
    done = fewrun("import", "bank.db", "out")
    assert "sk-secret" not in done.stdout + done.stderr
    assert b"sk-secret" not in (fewrun.folder / "bank.db").read_bytes()


def test_a_longer_time_limit_is_not_comparable_with_the_references(fewrun):
    Benchmark(fewrun, list("01234567"))
    write_both(fewrun, *UNLIKE["harbor time limit"])
    assert "3 times the usual" in warnings(fewrun.json("estimate", "cal.json", "out/other"))
    assert "time limit" not in warnings(fewrun.json("estimate", "cal.json", "out/one"))


def test_folders_that_name_no_system_are_not_merged(fewrun):
    bench = Benchmark(fewrun, method="sample")
    for name, score in ("first", 1), ("second", 0):
        write_scores(
            fewrun.folder / f"sweep/{name}/results.csv", dict.fromkeys(bench.tasks[:2], score)
        )
    assert "(first, second)" in fewrun.error("estimate", "cal.json", "sweep")
    assert fewrun.json("estimate", "cal.json", "sweep", "--same-system")["runs"] == 4


def test_shards_that_name_no_system_are_one(fewrun):
    bench = Benchmark(fewrun, method="sample")
    for shard in 0, 1:
        part = dict.fromkeys(bench.tasks[shard::2][:5], shard)
        write_scores(fewrun.folder / f"out/shard{shard}/results.csv", part)
    assert fewrun.json("estimate", "cal.json", "out")["score"] == 0.5


def test_each_run_and_compare_folder_is_a_system(fewrun):
    bench = Benchmark(fewrun)
    baseline = bench.results("baseline.csv", bench.outcomes(0))
    for day in "day1", "day2":
        limits = ("--max-tasks", 3, "--out")
        command = bench.agent(bench.outcomes(0))
        fewrun("compare", "cal.json", "--cmd-a", command, baseline, *limits, day, expect=3)
        fewrun("run", "cal.json", "--cmd", command, *limits, f"sweep/{day}")
    fewrun("import", "days.db", "day1", "day2")
    assert sorted(scores(fewrun.json("show", "days.db"))) == ["day1", "day2"]
    assert "(day1, day2)" in fewrun.error("estimate", "cal.json", "sweep")


@pytest.mark.parametrize("flags", [[], ["--benchmark", "mine"]])
def test_temporary_folders_name_no_benchmark(fewrun, flags):
    for at, reward in enumerate([1, 1, 0, 1, 0]):
        source = "mine" if at == 4 else f"mine-tmp-{at // 2}x"
        write_harbor_trial(
            fewrun.folder / f"jobs/j{at // 2}", f"t{at}", reward, source=source, **OURS
        )
    shown = fewrun.json("show", "jobs", *flags)
    assert (list(scores(shown).values()), shown["tasks"]) == ([0.6], 5)


def test_runs_on_another_benchmark_are_said_to_be_left_out(fewrun):
    write(fewrun.folder / "r.csv", "benchmark,system,task,score\nx,a,t1,1\ny,a,t2,0\ny,a,t3,0\n")
    shown = fewrun.json("show", "r.csv", "--benchmark", "x")
    assert (shown["inputs"]["runs"]["ignored"], shown["runs"]) == (2, 1)
    assert "2 runs" in warnings(shown)


def test_a_packaged_id_may_differ_in_punctuation_if_only_one_task_fits(fewrun):
    Benchmark(fewrun, ["install-3.11", "a.b", "a_b", "c", "d"], method="sample")
    write_harbor_trial(fewrun.folder / "job", "org/install-3-11", 1)
    assert fewrun.json("estimate", "cal.json", "job")["tasks_run"] == 1
    write_harbor_trial(fewrun.folder / "job", "org/a-b", 1)
    assert "org/a-b" in fewrun.error("estimate", "cal.json", "job")


def test_whole_numbers_are_one_id_however_written(fewrun):
    write(fewrun.folder / "r.csv", "system,task,score\na,3,1\na,4,0\nb,3.0,0\nb,4.0,0\n")
    assert fewrun.json("show", "r.csv")["tasks"] == 2


def test_ids_given_after_shuffling_are_doubted(fewrun):
    for model, questions in ("a", "pqrs"), ("b", "srqp"):
        samples = [
            inspect_sample(at + 1, int(question < "r"), input=question)
            for at, question in enumerate(questions)
        ]
        dataset = {"shuffled": True, "sample_ids": [1, 2, 3, 4]}
        write(
            fewrun.folder / model / "log.json",
            inspect_log(samples, model, model=model, dataset=dataset),
        )
    assert "shuffled" in warnings(fewrun.json("fit", "a", "b", "-o", "cal.json"))
    assert "shuffled" in warnings(fewrun.json("compare", "cal.json", "a", "b", expect=None))


def test_a_retry_replaces_invalidated_samples(fewrun):
    first = [inspect_sample("p", 1), inspect_sample("q", 0, invalidation={"reason": "bad key"})]
    write(fewrun.folder / "logs/1.json", inspect_log(first))
    alone = fewrun.json("show", "logs")
    assert (scores(alone), alone["broken"]) == ({"m": 1}, 1)
    retry = [inspect_sample("p", 1), inspect_sample("q", 1)]
    write(fewrun.folder / "logs/2.json", inspect_log(retry, results={"scores": [inspect_mean(1)]}))
    shown = fewrun.json("show", "logs")
    assert (scores(shown), shown["runs"], shown["broken"]) == ({"m": 1}, 2, 0)


def test_a_regraded_harbor_trial_replaces_its_source(fewrun):
    write_harbor_trial(fewrun.folder / "jobs/first", "t", 0, **OURS)
    source = {"source_trial": {"path": "jobs/first/t__firstxx"}}
    write_harbor_trial(fewrun.folder / "jobs/again", "t", 1, config=source, **OURS)
    shown = fewrun.json("show", "jobs")
    assert (list(scores(shown).values()), shown["runs"]) == ([1], 1)
