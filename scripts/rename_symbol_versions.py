"""Gives the bundled libstdc++'s symbol versions private names, in it and in all that use it.

usage: rename_symbol_versions.py FILE...   (cmake/Wheel.cmake runs it)

Under the usual names the loader may bind some calls to the system's older libstdc++, if another
module has loaded that globally, and auditwheel counts them as demands on the system.
"""

import re
import sys
from array import array
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.hash import ELFHashTable

# Of equal length, so that nothing in the file moves.
PRIVATE = {b"GLIBCXX": b"FEWRCXX", b"CXXABI": b"FEWABI"}
VERSION = re.compile(rb"(?<=\0)(GLIBCXX|CXXABI)(_[\w.]+)(?=\0)")


def rename_versions(path: Path) -> None:
    with path.open("rb") as file:
        spans = {
            section.name: slice(section["sh_offset"], section["sh_offset"] + section["sh_size"])
            for section in ELFFile(file).iter_sections()
        }
    content = bytearray(path.read_bytes())
    hashes = {}

    def private_name(found: re.Match[bytes]) -> bytes:
        name = PRIVATE[found[1]] + found[2]
        hashes[ELFHashTable.elf_hash(found[0])] = ELFHashTable.elf_hash(name)
        return name

    content[spans[".dynstr"]] = VERSION.sub(private_name, bytes(content[spans[".dynstr"]]))
    for table in spans.keys() & {".gnu.version_d", ".gnu.version_r"}:
        words = array("I", content[spans[table]])
        content[spans[table]] = array("I", (hashes.get(word, word) for word in words)).tobytes()
    path.write_bytes(content)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        rename_versions(Path(argument))
