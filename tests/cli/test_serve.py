import subprocess
import sys

import httpx

from graphwright.cli.demo import EXAMPLES


def test_serve_answers_on_loopback_and_ignores_internal_state():
    command = [
        sys.executable,
        "-m",
        "graphwright",
        "serve",
        EXAMPLES / "space",
        "--port",
        "0",
        "--model",
        "none",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line.split()[-1] for line in server.stderr if line.startswith("Serving"))
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                assert client.get("/health").json() == {"status": "ok"}
                asked = {"question": "Who discovered Titan?", "settled": True, "answer": ["Me"]}
                reply = client.post("/ask/invoke", json={"input": asked}).json()
        finally:
            server.terminate()
    assert url.startswith("http://127.0.0.1:")
    assert reply["output"]["answer"] == ["Christiaan Huygens"]
