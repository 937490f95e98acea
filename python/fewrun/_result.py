"""The base of every result: a typed dict that can print, tabulate and report itself."""

import functools
import json
import os
import re
from typing import TYPE_CHECKING, Any, TypeVar, get_args, get_type_hints

from . import _display, _native

_Self = TypeVar("_Self", bound="Result")


class Result(dict[str, Any]):
    """A dict whose keys are also attributes. Printing one shows what the command would."""

    _text = ""
    _page: "_native.Reply | str | None" = None
    _main_rows = ""  # The key of the rows that stand for it; without one, it is its own one row.

    @classmethod
    def _from_reply(cls: type[_Self], reply: _native.Reply) -> _Self:
        fields, text = json.loads(reply.content)
        result: _Self = _typed(cls, fields)
        result._text = text.rstrip("\n")
        result._page = reply
        return result

    def to_frame(self, key: str | None = None) -> Any:
        """Its main rows, or those under `key`, as a pandas frame."""
        import pandas

        return pandas.DataFrame(self._rows(key))

    def report(self, path: str | os.PathLike[str]) -> None:
        """Writes a self-contained HTML page, as the command's `--report` does."""
        html = self._own_page()
        if not html:
            title = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(self).__name__).capitalize()
            subject = self.get("benchmark") or self.get("target")
            warnings = self.get("warnings", [])
            html = _native.plain_page(
                f"{title} for {subject}" if subject else title,
                self._text,
                warnings,
                *_display.cells(self._rows()),
            )
        _native.write_page(os.path.expanduser(path), html)

    def _own_page(self) -> str:
        return self._page.page() if isinstance(self._page, _native.Reply) else self._page or ""

    def _rows(self, key: str | None = None) -> list[dict[str, Any]]:
        lists = [name for name, value in self.items() if isinstance(value, list)]
        if key is None and type(self) is Result:
            key = next(
                (name for name in lists if self[name] and isinstance(self[name][0], dict)), None
            )
        key = key or (self._main_rows if self._main_rows in lists else None)
        if key is not None and key not in lists:
            raise KeyError(f"'{key}' is not a list of rows; there are {', '.join(lists)}")
        if key is None:
            return [_display.flattened(self)]
        return [
            _display.flattened(row) if isinstance(row, dict) else {key.removesuffix("s"): row}
            for row in self[key]
        ]

    def _repr_html_(self) -> str:
        return _display.html_table(self._rows(), self._text, self.get("warnings", []))

    def __getstate__(self) -> dict[str, Any]:
        """The page is drawn now, since what it is drawn from cannot be pickled."""
        return {"_text": self._text, "_page": self._own_page()}

    def __str__(self) -> str:
        return self._text or repr(self)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    if not TYPE_CHECKING:  # It would make a type checker accept any attribute.

        def __getattr__(self, key: str) -> Any:
            if key in self or key in _fields(type(self)):
                return self.get(key)
            raise AttributeError(f"{type(self).__name__} has no '{key}'; it has {', '.join(self)}")


@functools.cache
def _fields(kind: type) -> dict[str, Any]:
    return {key: hint for key, hint in get_type_hints(kind).items() if not key.startswith("_")}


def _typed(hint: Any, value: Any) -> Any:
    """The value with each dict in it made the Result that the hint names."""
    if isinstance(value, list):
        return [_typed(hint, item) for item in value]
    if not isinstance(value, dict):
        return value
    while get_args(hint):
        hint = get_args(hint)[0]
    return hint({key: _typed(_fields(hint).get(key, Result), item) for key, item in value.items()})
