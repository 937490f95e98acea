"""The folders are those of docs/architecture.md, and each uses only those above it."""

import re

from manual import ROOT

ROWS = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.M)
FOLDERS = [folder for folder, _ in ROWS]
OWNERS = {header: folder for folder, headers in ROWS for header in re.findall(r"\w+", headers)}


def folder_of(include):
    first, rest = include.split("/", 1)
    return OWNERS[rest.removesuffix(".hpp")] if first == "fewrun" else first


def includes(path):
    return re.findall(r'^#include "(.*)"', path.read_text(), re.M)


def test_the_table_lists_every_folder_and_public_header():
    assert sorted(FOLDERS) == sorted(path.name for path in (ROOT / "src").iterdir())
    headers = {path.stem for path in ROOT.glob("include/fewrun/*")} - {"fewrun"}
    assert OWNERS.keys() == headers
    listed = includes(ROOT / "include/fewrun/fewrun.hpp")
    assert sorted(listed) == sorted(f"fewrun/{header}.hpp" for header in headers)


def test_no_folder_uses_one_below_it():
    for rank, folder in enumerate(FOLDERS):
        public = [ROOT / f"include/fewrun/{name}.hpp" for name in OWNERS if OWNERS[name] == folder]
        for path in [*ROOT.glob(f"src/{folder}/**/*.?pp"), *public]:
            assert {folder_of(name) for name in includes(path)} <= {*FOLDERS[: rank + 1]}, path


def test_only_front_ends_format_results():
    """A public header declares its `report` functions, so includes alone would not show this."""
    for folder in FOLDERS[: FOLDERS.index("report")]:
        for path in ROOT.glob(f"src/{folder}/**/*.?pp"):
            assert not re.search(r"\breport::", path.read_text()), path


def test_public_headers_include_no_internal_one():
    for path in ROOT.glob("include/fewrun/*"):
        assert all(name.startswith("fewrun/") for name in includes(path)), path
