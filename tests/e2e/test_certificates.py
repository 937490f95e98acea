"""Which certificates a request trusts, against a local server with one of its own."""

import http.server
import os
import ssl
import subprocess
import sys
import threading

import pytest
from python_package import PACKAGE_FOLDER, ROOT


class Refusing(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_error(401)


@pytest.fixture
def reaches(tmp_path):
    """Whether the packaged command gets as far as the server's refusal."""
    (tmp_path / "trusted").mkdir()
    request = "openssl req -x509 -nodes -keyout key.pem -out trusted/own.pem -subj /CN=own"
    subprocess.run(
        [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True
    )
    subprocess.run(["openssl", "rehash", "trusted"], cwd=tmp_path, check=True)
    subprocess.run([sys.executable, ROOT / "examples/simulate_traces.py", tmp_path], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "trusted/own.pem", tmp_path / "key.pem")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refusing)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def run(default_folder=None, **variables):
        code = (
            "import ssl, fewrun.__main__ as program\n"
            "paths = ssl.get_default_verify_paths()\n"
            f"paths = paths._replace(cafile=None, capath={default_folder!r})\n"
            "ssl.get_default_verify_paths = lambda: paths\n"
            "program.main()"
        )
        endpoint = ["--endpoint", f"https://127.0.0.1:{server.server_port}", "--model", "mock"]
        done = subprocess.run(
            [
                sys.executable,
                "-c",
                code,
                "summarize",
                "new",
                "--bank",
                "bank.db",
                *endpoint,
                "--retries",
                "0",
            ],
            cwd=tmp_path,
            env={"PATH": os.environ["PATH"], "PYTHONPATH": str(PACKAGE_FOLDER), **variables},
            capture_output=True,
            text=True,
        )
        assert "401" in done.stderr or "certificate" in done.stderr, done.stderr
        return "certificate" not in done.stderr

    yield run
    server.shutdown()


def test_it_trusts_what_openssl_trusts_or_what_the_user_names(reaches):
    assert not reaches()
    assert reaches(default_folder="trusted")
    assert reaches(SSL_CERT_FILE="trusted/own.pem") and reaches(SSL_CERT_DIR="trusted")
    assert not reaches(default_folder="trusted", SSL_CERT_DIR="new")
