"""Writes small result files in each harness's format, and reads back what `show` made of them."""

import json


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=2)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_lines(path, rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def write_scores(path, scores):
    return write(path, "task,score\n" + "".join(f"{t},{s}\n" for t, s in scores.items()))


def scores(shown):
    """Each system's score; by benchmark too where there are several."""
    boards = {
        benchmark["name"]: {row["system"]: row["score"] for row in benchmark["leaderboard"]}
        for benchmark in shown["benchmarks"]
    }
    return boards if len(boards) > 1 else boards.popitem()[1]


def warnings(result):
    return "\n".join(result["warnings"])


def swe_bench_summary(tasks, resolved, unresolved, errors=()):
    submitted = [*resolved, *unresolved, *errors]
    return {
        "total_instances": len(tasks),
        "completed_ids": [*resolved, *unresolved],
        "incomplete_ids": [task for task in tasks if task not in submitted],
        "submitted_ids": submitted,
        "resolved_ids": resolved,
        "unresolved_ids": unresolved,
        "error_ids": errors,
    }


def write_harbor_trial(folder, task, reward, exception=None, **more):
    trial = f"{task.rpartition('/')[2]}__{folder.name[:7]:x<7}"
    rewards = reward if isinstance(reward, dict) else {"reward": reward}
    write(
        folder / trial / "result.json",
        {
            "task_name": task,
            "trial_name": trial,
            "verifier_result": None if reward is None else {"rewards": rewards},
            "exception_info": exception and {"exception_type": exception},
            **more,
        },
    )


def inspect_sample(task, value, epoch=1, scorer="match", **more):
    return {"id": task, "epoch": epoch, "scores": {scorer: {"value": value}}, **more}


def inspect_log(samples, task_id="e1", results=None, reductions=None, **evaluation):
    return {
        "version": 2,
        "status": "success",
        "eval": {"task": "quiz", "task_id": task_id, "model": "m", **evaluation},
        "results": results,
        "samples": samples,
        "reductions": reductions,
    }


def inspect_mean(value, scorer="match", name=None, **more):
    metrics = {"accuracy": {"name": "accuracy", "value": value}}
    return {"scorer": scorer, "name": name or scorer, "metrics": metrics, **more}


def lm_eval_lines(filter="none", **metrics):
    return [
        {"doc_id": row, "doc": {}, "filter": filter, "metrics": list(metrics)}
        | dict(zip(metrics, values, strict=True))
        for row, values in enumerate(zip(*metrics.values(), strict=True))
    ]


def write_lm_eval(folder, samples, day=1, **totals):
    """`samples` has each task's lines, and `totals` the keys of the results file, if any."""
    time = f"2026-05-{day:02}T08-00-00.000000"
    for task, lines in samples.items():
        write_lines(folder / f"samples_{task}_{time}.jsonl", lines)
    if totals:
        write(folder / f"results_{time}.json", totals)


def openhands_row(task, error=None):
    metadata = {"llm": {"model": "m"}}
    row = {"instance_id": task, "test_result": {}, "history": [], "metadata": metadata}
    return row | {"error": error}


def mini_trajectory(task, exit_status, patch=""):
    info = {"exit_status": exit_status, "submission": patch, "mini_version": "2.0"}
    info["config"] = {"model": {"model_name": "m"}}
    return {"instance_id": task, "info": info, "messages": [{"role": "user", "content": "Fix it."}]}
