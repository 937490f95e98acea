"""Finds the ONNX Runtime that the extra `[embed]` installs."""

import os
from importlib.util import find_spec
from pathlib import Path


def use_installed_onnx_runtime() -> None:
    package = find_spec("onnxruntime")
    if package is None or package.origin is None:
        return
    if library := next(Path(package.origin).parent.glob("capi/libonnxruntime.so*"), None):
        os.environ.setdefault("FEWRUN_ONNXRUNTIME", str(library))
