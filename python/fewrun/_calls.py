"""Gives a Python call's keywords to a command's options, and makes its reply a result."""

import difflib
import json
import os
import shlex
import sys
import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any, TypeVar

from . import _native, _tables
from ._host import use_system_certificates
from ._native import Error, Input, Kind
from .calibration import Calibration, Stored, locate
from .results import Result

AnyCall = TypeVar("AnyCall", bound=_native.Call)
Reply = TypeVar("Reply", bound=Result)
Value = bool | float | str | Input


class DataWarning(UserWarning):
    """One of a result's `warnings`: something about the input that may make it mislead."""


def checked_width(name: str, fraction: float) -> float:
    if not 0 <= fraction < 0.5:
        error = Error(f"{name} is {fraction}, but must be a fraction, such as 0.03 for 3 points")
        error.option = name
        raise error
    return fraction


def with_keywords(call: AnyCall, given: Mapping[str, Any]) -> AnyCall:
    """Sets the call's options. A positional argument goes by its name in capitals."""
    options = call.options()
    keywords = [option.keyword for option in options]
    for keyword in given.keys() - keywords:
        close = difflib.get_close_matches(keyword, keywords, n=1)
        hint = f"; did you mean '{close[0]}'?" if close else ""
        raise TypeError(f"unexpected keyword argument '{keyword}'{hint}")
    for index, option in enumerate(options):
        if (value := given.get(option.keyword)) is None:
            continue
        values = _values(option, value)
        if option.is_single and len(values) != 1:
            raise TypeError(f"{option.keyword.lower()} takes one value, not {len(values)}")
        call.set(index, values)
    return call


def call(kind: type[Reply], command: str, /, **given: Any) -> Reply:
    return result(kind, with_keywords(_native.CommandCall(command), given).run())


def call_interruptibly(kind: type[Reply], command: str, /, **given: Any) -> Reply:
    """For paid work: Ctrl-C stops it in good order, and is raised once it has.

    Python notices signals only in its main thread, so the work is done in another.
    """
    # Imported here, since it would add a seventh to the start-up time of the package and command.
    from concurrent.futures import ThreadPoolExecutor

    use_system_certificates()
    work = with_keywords(_native.CommandCall(command), given)
    with ThreadPoolExecutor(max_workers=1) as worker:
        try:
            reply = worker.submit(work.run).result()
        finally:
            work.interrupt()
    return result(kind, reply)


def call_to_fit(command: str, /, **given: Any) -> Input:
    work = with_keywords(_native.CommandCall(command), given)
    result(Result, work.run())
    return work.fitted()


def result(kind: type[Reply], reply: _native.Reply) -> Reply:
    typed = kind._from_reply(reply)
    for message in typed.get("warnings", []):
        _warn_caller(message)
    return typed


def command_line(command: Any) -> str:
    return shlex.join(map(str, command)) if _tables.is_collection(command) else os.fspath(command)


def _values(option: _native.Option, value: Any) -> list[Value]:
    match option.kind:
        case Kind.FLAG:
            return [bool(value)]
        case Kind.POINTS:
            return [float(checked_width(option.keyword, value))]
        case Kind.SCORE if isinstance(value, Real):
            return [float(value)]
        case Kind.WORDS:
            return [command_line(value)]
        case Kind.JSON:
            return [value if isinstance(value, str) else json.dumps(value)]
        case Kind.CALIBRATION:
            return [_calibration(value)]
        case Kind.DATA:
            return [*_tables.inputs(value, option.keyword.lower())]
        case Kind.NAME_OR_DATA if _tables.is_path(value):
            return [os.path.expanduser(value)]
        case Kind.NAME_OR_DATA if option.is_single or isinstance(value, Input):
            return [*_tables.inputs(value, option.keyword)]
        case Kind.PRIOR:
            return _priors(value)
    items = value if _tables.is_collection(value) else [value]
    texts = [os.fspath(item) if _tables.is_path(item) else str(item) for item in items]
    return [os.path.expanduser(text) if option.kind is Kind.PATH else text for text in texts]


def _calibration(given: Any) -> str | Input:
    if isinstance(given, list | tuple):
        return Input.suite([_calibration(one) for one in given])
    if isinstance(given, str) and "," in given:
        return os.path.expanduser(given)
    return given._opened if isinstance(given, Stored) else locate(given)


def _priors(given: Any) -> list[Value]:
    """A list holds several priors, unless it is one score and its standard deviation."""
    is_pair = (
        isinstance(given, tuple | list)
        and len(given) == 2
        and all(isinstance(part, Real) for part in given)
    )
    if is_pair or not isinstance(given, list):
        return [_prior(given, "prior")]
    return [_prior(prior, f"prior {number}") for number, prior in enumerate(given, 1)]


def _prior(prior: Any, name: str) -> str | Input:
    if isinstance(prior, Mapping) and "target" not in prior and {"score", "sd"} <= set(prior):
        prior = prior["score"], prior["sd"]  # One of the candidates of `proxy.screen`.
    if isinstance(prior, Mapping):
        return Input.document(f"<{name}>", json.dumps(prior))
    if isinstance(prior, tuple | list):
        return ":".join(map(str, prior))
    if isinstance(prior, Calibration):
        return prior._opened
    if hasattr(prior, "columns"):
        return _tables.inputs(prior, name)[0]
    return os.path.expanduser(prior) if _tables.is_path(prior) else str(prior)


def _warn_caller(message: str) -> None:
    """Points the warning at the first line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)
