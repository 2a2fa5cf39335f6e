"""LangSmith, against a loopback stand-in. Its client reads the environment once, so each run is a process."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from scripts import judging, querying
from standins import openai_server

from graphwright.api.examples import EXAMPLES

pytestmark = pytest.mark.slow


@contextmanager
def langsmith():
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply({"batch_ingest_config": {"use_multipart_endpoint": False, **LIMITS}})

        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.reply({})

        def reply(self, value):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


LIMITS = {
    "size_limit": 100,
    "scale_up_nthreads_limit": 2,
    "scale_up_qsize_trigger": 1000,
    "scale_down_nempty_trigger": 4,
}


def ask(endpoint, *flags, **environment):
    command = [
        sys.executable,
        "-m",
        "graphwright",
        "ask",
        EXAMPLES / "space",
        "Who discovered Titan?",
        *flags,
    ]
    environment = {"LANGSMITH_ENDPOINT": endpoint, "LANGSMITH_API_KEY": "lsv2-secret", **environment}
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=240)


def runs_in(bodies):
    runs = {}
    for body in map(json.loads, bodies):
        for run in (*body.get("post", []), *body.get("patch", [])):
            runs.setdefault(run["id"], {}).update({key: value for key, value in run.items() if value})
    return list(runs.values())


def test_a_run_is_one_trace_with_roles_tools_and_tokens_and_no_key_or_graph():
    replies = [querying("SELECT count(*) FROM planet"), judging()]
    with langsmith() as (endpoint, bodies), openai_server(lambda body: replies.pop(0)) as model:
        hosted = {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "sk-very-secret"}
        assert ask(endpoint, "--model", "openai:m", LANGSMITH_TRACING="true", **hosted).returncode == 0
    runs = runs_in(bodies)
    [root] = [run for run in runs if "parent_run_id" not in run]
    assert root["extra"]["metadata"].items() >= {"mode": "auto", "model": "openai:m"}.items()
    assert {"planner", "thought", "executor", "reflector", "sql"} <= {run["name"] for run in runs}
    assert [
        json.dumps(run["outputs"]).count('"input_tokens": 10') > 0 for run in runs if run["run_type"] == "llm"
    ] == [True] * 2
    assert not any(text in "".join(bodies) for text in ("very-secret", "lsv2-secret", "Miranda"))


def test_the_local_model_is_traced_too():
    flags = "--model", "local:HuggingFaceTB/SmolLM2-135M-Instruct", "--mode", "paper", "--max-calls", "1"
    with langsmith() as (endpoint, bodies):
        ask(endpoint, *flags, LANGSMITH_TRACING="true")
    [call] = [run for run in runs_in(bodies) if run["run_type"] == "llm"]
    assert call["name"] == "planner model" and "input_tokens" in json.dumps(call["outputs"])


def test_tracing_is_off_by_default():
    with langsmith() as (endpoint, bodies):
        assert ask(endpoint, "--model", "none").returncode == 0
    assert bodies == []


def test_an_endpoint_that_never_answers_costs_one_line():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        done = ask(f"http://127.0.0.1:{silent.getsockname()[1]}", "--model", "none", LANGSMITH_TRACING="true")
    assert done.returncode == 0 and "Christiaan Huygens" in done.stdout
    assert done.stderr.count("LangSmith") == 1 and "Traceback" not in done.stderr
