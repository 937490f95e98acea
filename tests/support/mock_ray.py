"""What fewrun uses of Ray's Jobs API, on loopback. Like Ray, it hands entrypoints to a shell."""

import json
import os
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockRay(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.jobs, self.requests, self.stopped = {}, [], set()
        self.token = None
        self.answers_to_drop = 0  # Submissions that take effect, but are answered with an error.
        self.queue_timeouts = 0  # Submissions that fail for having waited too long to start.
        self.never_started = set()
        self.address = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def submit(self, request):
        name = request["submission_id"]
        if name in self.jobs:
            return 400, {"error": f"Job with submission_id {name} already exists."}
        self.requests.append(request)
        if len(self.never_started) < self.queue_timeouts:
            self.never_started.add(name)
            return 200, {"submission_id": name}
        with open(self.folder / f"{name}.log", "w") as log:
            self.jobs[name] = subprocess.Popen(
                request["entrypoint"],
                shell=True,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        if self.answers_to_drop:
            self.answers_to_drop -= 1
            return 503, {}
        return 200, {"submission_id": name}

    def ask(self, name, action):
        if name in self.never_started:
            return 200, {"status": "FAILED", "error_type": "JOB_SUPERVISOR_ACTOR_START_TIMEOUT"}
        if name not in self.jobs:
            return 404, {}
        code = self.jobs[name].poll()
        if action == "logs":
            return 200, {"logs": (self.folder / f"{name}.log").read_text()}
        if action == "stop":
            self.stop(name)
            return 200, {"stopped": code is None}
        status = {None: "RUNNING", 0: "SUCCEEDED"}.get(code, "FAILED")
        ended = "STOPPED" if name in self.stopped and code is not None else status
        return 200, {"status": ended, "message": f"Job exited with {code}"}

    def stop(self, name):
        if self.jobs[name].poll() is None:
            self.stopped.add(name)
            os.killpg(self.jobs[name].pid, signal.SIGTERM)

    def close(self):
        for name in self.jobs:
            self.stop(name)
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        name, _, action = self.path.removeprefix("/api/jobs/").partition("/")
        if self.server.token and self.headers["Authorization"] != f"Bearer {self.server.token}":
            status, reply = 401, {}
        else:
            status, reply = (
                self.server.ask(name, action) if name else self.server.submit(json.loads(body))
            )
        content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass
