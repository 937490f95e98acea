"""Tells the native code, through the environment, where this Python finds what it needs."""

import os
from importlib.util import find_spec
from pathlib import Path


def use_installed_onnx_runtime() -> None:
    """The extra `[embed]` installs it."""
    package = find_spec("onnxruntime")
    if package is None or package.origin is None:
        return
    if library := next(Path(package.origin).parent.glob("capi/libonnxruntime.so*"), None):
        os.environ.setdefault("FEWRUN_ONNXRUNTIME", str(library))


def use_system_certificates() -> None:
    """Those that Python's own OpenSSL trusts by default, unless the user has named others."""
    if os.environ.keys() & {
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
        "CURL_CA_BUNDLE",
        "REQUESTS_CA_BUNDLE",
    }:
        return
    import ssl  # Imported here, since most commands never use the network.

    paths = ssl.get_default_verify_paths()
    for name, path in (("SSL_CERT_FILE", paths.cafile), ("SSL_CERT_DIR", paths.capath)):
        if path:
            os.environ[name] = path
