"""Turns Inspect's own objects and frames into logs, for the reader of its log files.

They are recognised by their attributes, so that Inspect need not be installed.
"""

import json
import os
from typing import Any

from ._native import Input

_SAMPLE_FIELDS = {"id", "uuid", "epoch", "target", "scores", "error", "limit", "messages"}
_SAMPLE_FIELDS |= {"model_usage", "invalidation"}


def inspect_inputs(data: Any, name: str) -> list[str | Input] | None:
    """None unless the data is a log, a log's listing, a sample or a frame of either."""
    columns = set(map(str, getattr(data, "columns", ())))
    if {"eval_id", "id", "epoch"} <= columns:
        return [
            _document(f"{name} {eval_id}", _log_of_rows(eval_id, rows))
            for eval_id, rows in data.groupby("eval_id", sort=False)
        ]
    if {"eval_id", "log"} <= columns:
        return list(map(_local_path, data["log"]))
    if not is_inspect_object(data):
        return None
    if hasattr(data, "epoch"):
        return [Input.document(f"<{name}>", sample_text(data))]
    if not hasattr(data, "eval") or data.samples is None:
        return [_local_path(getattr(data, "location", None) or data.name)]
    header = json.loads(
        data.model_dump_json(include={"version", "status", "eval", "plan", "results"})
    )
    header["reductions"] = [one.model_dump(mode="json") for one in data.reductions or []]
    return [
        _document(
            name, header | {"samples": [json.loads(sample_text(one)) for one in data.samples]}
        )
    ]


def is_inspect_object(value: object) -> bool:
    return type(value).__module__.startswith("inspect_ai.") and hasattr(value, "model_dump_json")


def sample_text(sample: Any) -> str:
    text: str = sample.model_dump_json(include=_SAMPLE_FIELDS)
    return text


def _document(name: str, log: dict[str, Any]) -> Input:
    return Input.document(f"<{name}>", json.dumps(log))


def _local_path(location: str) -> str:
    return location.removeprefix("file://").removeprefix("file:")


def _model_of(row: dict[str, Any]) -> str | None:
    """A frame of samples names the model only if it was asked to, but it names the log."""
    if "model" in row or not os.path.exists(_local_path(row.get("log", ""))):
        return row.get("model")
    from inspect_ai.log import read_eval_log

    return str(read_eval_log(row["log"], header_only=True).eval.model)


def _log_of_rows(eval_id: str, frame: Any) -> dict[str, Any]:
    rows: list[dict[str, Any]] = json.loads(frame.to_json(orient="records", date_format="iso"))
    samples = []
    for row in rows:
        scores = {
            key.removeprefix("score_"): {"value": value}
            for key, value in row.items()
            if key.startswith("score_") and value is not None
        }
        error = {"message": row["error"]} if row.get("error") else None
        samples.append({"id": row["id"], "epoch": row["epoch"], "scores": scores, "error": error})
    header = {"eval_id": eval_id, "task": "", "model": _model_of(rows[0]) or eval_id}
    return {"status": "success", "eval": header, "samples": samples}
