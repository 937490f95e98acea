"""Compares a command's JSON with a recorded copy. FEWRUN_RECORD=1 records it afresh."""

import json
import os

import pytest

# Processors with different vector units, and different compilers, differ in the last digits.
TOLERANCE = 2e-4


def differences(expected, actual, place="$"):
    if isinstance(expected, dict) and isinstance(actual, dict) and expected.keys() == actual.keys():
        for key in expected:
            yield from differences(expected[key], actual[key], f"{place}.{key}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for at, pair in enumerate(zip(expected, actual, strict=True)):
            yield from differences(*pair, f"{place}[{at}]")
    elif isinstance(expected, float):
        if actual != pytest.approx(expected, abs=TOLERANCE):
            yield f"{place}: {actual!r}, recorded as {expected!r}"
    elif actual != expected or type(actual) is not type(expected):
        yield f"{place}: {actual!r}, recorded as {expected!r}"


def assert_as_recorded(path, name, printed):
    """The file has one line for each name, so that a diff shows which results changed."""
    recorded = json.loads(path.read_text()) if path.exists() else {}
    if os.environ.get("FEWRUN_RECORD"):
        recorded[name] = json.loads(json.dumps(printed), parse_float=lambda x: round(float(x), 6))
        lines = (f"{json.dumps(key)}: {json.dumps(recorded[key])}" for key in sorted(recorded))
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    found = list(differences(recorded[name], printed))
    assert not found, "\n".join(found)
