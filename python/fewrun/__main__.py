"""The `fewrun` command of the Python package, which hands over to the bundled program."""

import os
import signal
import sys
from pathlib import Path

from . import _native
from ._host import use_installed_onnx_runtime, use_system_certificates

MAY_USE_THE_NETWORK = {"summarize", "embed", "run", "race", "compare", "watch", "--judge-endpoint"}


def main() -> None:
    use_installed_onnx_runtime()
    if MAY_USE_THE_NETWORK.intersection(word.partition("=")[0] for word in sys.argv):
        use_system_certificates()
    # Python ignores these, and the program and the commands that it runs would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(_native.__file__).parent / "bin/fewrun", ["fewrun", *sys.argv[1:]])


if __name__ == "__main__":
    main()
