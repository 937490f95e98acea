"""A result's rows as a table for a notebook. It needs no script, so it survives saving."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

Row = Mapping[str, Any]

_MOST_ROWS = 30
_SCORES = {"score", "low", "high", "truth", "task_score", "chance", "chance_best", "coverage"}


def flattened(row: Row) -> dict[str, Any]:
    """Its single values, with those of a nested object as `object.key`."""
    flat: dict[str, Any] = {}
    for key, value in row.items():
        if isinstance(value, Mapping) and key != "inputs":
            flat |= {f"{key}.{inner}": item for inner, item in flattened(value).items()}
        elif not isinstance(value, list | Mapping):
            flat[key] = value
    return flat


def _cell(key: str, value: Any) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return f"{value:.1%}" if key.rpartition(".")[2] in _SCORES else f"{value:.4g}"


def cells(rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    """The headings and the text of the rows, without the columns that are empty."""
    headings = list(dict.fromkeys(key for row in rows for key in row if row[key] is not None))
    return headings, [[_cell(key, row.get(key)) for key in headings] for row in rows]


def _interval_bar(row: Row) -> str:
    low, score, high = (200 * row[key] for key in ("low", "score", "high"))
    return (
        "<svg width='210' height='14' viewBox='-5 0 210 14' role='img' aria-label='0 to 100%'>"
        "<path d='M0 7H200M0 3v8M100 4v6M200 3v8' stroke='#8888'/>"
        f"<path d='M{low:.1f} 7H{high:.1f}' stroke='#2f6fde' stroke-width='6' opacity='.45'/>"
        f"<circle cx='{score:.1f}' cy='7' r='4' fill='#2f6fde'/></svg>"
    )


def _line(tag: str, texts: Sequence[str], markup: str) -> str:
    parts = [*map(escape, texts[:1]), *([markup] if markup else []), *map(escape, texts[1:])]
    return "<tr>" + "".join(f"<{tag}>{part}</{tag}>" for part in parts) + "</tr>"


def html_table(rows: Sequence[Row], text: str, warnings: Sequence[str]) -> str:
    """A bar for each interval. A single row is too wide to read, so its text stands for it."""
    has_bars = bool(rows) and all(
        row.get(key) is not None for row in rows for key in ("low", "score", "high")
    )
    notes = "".join(f"<p><b>Warning:</b> {escape(warning)}</p>" for warning in warnings)
    printed = f"<pre>{escape(text)}</pre>"
    if len(rows) < 2 and text:
        return f"<div>{_interval_bar(rows[0]) if has_bars else ''}{printed}{notes}</div>"
    leading = ("system", "name", "task", "method", "score", "low", "high")
    rows = [{key: row[key] for key in (*leading, *row) if key in row} for row in rows]
    headings, texts = cells(rows[:_MOST_ROWS])
    body = "".join(
        _line("td", line, _interval_bar(row) if has_bars else "")
        for row, line in zip(rows, texts, strict=False)
    )
    head = _line("th", headings, "0 to 100%" if has_bars else "")
    more = f"<p>The first {_MOST_ROWS} of {len(rows)} rows.</p>" if len(rows) > _MOST_ROWS else ""
    summary = f"<details><summary>As printed</summary>{printed}</details>" if text else ""
    table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
    return f"<div>{table}{more}{summary}{notes}</div>"
