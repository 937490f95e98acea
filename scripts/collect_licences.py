"""Copies the licence of everything that a wheel bundles, and refuses anything under the GPL.

usage: collect_licences.py ENVIRONMENT FOLDER LIBRARY...   (cmake/Wheel.cmake runs it)
"""

import json
import re
import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

Package = dict[str, Any]

COMPILED_IN = (
    "eigen",
    "libboost-headers",
    "nlohmann_json",
    "cli11",
    "indicators",
    "libarchive",
    "onnxruntime-cpp",
)
# Packages that leave their licence's text to a sibling that was built with them.
TEXT_FROM = {"libstdcxx": ("libstdcxx", "gcc_impl_linux-*")}


def is_allowed(licence: str) -> bool:
    return not re.search(r"(?<!L)GPL", licence) or "GCC-exception" in licence


def texts_of(package: Package) -> list[Path]:
    root = Path(package["extracted_package_dir"])
    found = (
        path
        for folder in ("info/licenses", "share/licenses")
        for path in (root / folder).rglob("*")
    )
    return sorted(path for path in found if path.is_file())


def copy_texts(texts: list[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(texts):
        taken = (folder / text.name).exists()
        shutil.copyfile(text, folder / (f"{number}-{text.name}" if taken else text.name))


def main(environment: Path, out: Path, libraries: list[Path]) -> None:
    records = [json.loads(path.read_text()) for path in environment.glob("conda-meta/*.json")]
    owners = {
        environment.resolve() / file: package for package in records for file in package["files"]
    }
    bundled = {package["name"]: package for package in records if package["name"] in COMPILED_IN}
    for library in libraries:
        if not library.name.startswith("libfewrun"):
            package = owners[library.resolve()]
            bundled[package["name"]] = package

    shutil.rmtree(out, ignore_errors=True)
    lines = []
    for name, package in sorted(bundled.items()):
        if not is_allowed(package["license"]):
            sys.exit(f"{name} is under {package['license']}, and must not be bundled")
        sources = [
            one
            for one in records
            if any(Path(one["name"]).match(pattern) for pattern in TEXT_FROM.get(name, (name,)))
        ]
        texts = [text for source in sources for text in texts_of(source)]
        copy_texts(texts, out / name)
        if name == "libsqlite":  # It has no licence, and says so at the top of its header.
            header = (environment / "include/sqlite3.h").read_text()
            (out / name / "blessing.txt").write_text(header[: header.index("*****")])
        elif not texts:
            sys.exit(
                f"conda's cache has no licence text of {name}; remove {environment} and try again"
            )
        lines.append(f"{name} {package['version']}: {package['license']}")

    nanobind = distribution("nanobind")
    texts = [
        Path(str(file.locate())) for file in nanobind.files or [] if file.name.startswith("LICENSE")
    ]
    copy_texts(texts, out / "nanobind")
    lines.append(f"nanobind {nanobind.version}: BSD-3-Clause")
    head = "This wheel bundles these builds by conda-forge, whose recipes name their sources.\n"
    head += "Those under the LGPL are separate files in fewrun/lib, which you may replace.\n\n"
    (out / "README.txt").write_text(head + "\n".join(lines) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), list(map(Path, sys.argv[3:])))
