"""Scripted stand-ins for language models: a loopback OpenAI server, and a model made of functions."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from graphwright.agents.models.base import GREEDY, Reply, Usage
from graphwright.agents.models.replies import validated


@dataclass(frozen=True)
class Response:
    """A whole HTTP response. A body that is not a string is sent as JSON."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Server:
    url: str
    requests: list
    headers: list


def role_of(body):
    """The role that made a request, or None if it asks for no schema, as when scoring by logprobs."""
    return body.get("response_format", {}).get("json_schema", {}).get("name")


def completion(content, *, finish_reason="stop", top_logprobs=None, usage=(10, 5), **message):
    """A successful response. `top_logprobs` maps candidates for the first token to their logprobs."""
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    if top_logprobs:
        top = [{"token": token, "logprob": value, "bytes": None} for token, value in top_logprobs.items()]
        choice["logprobs"] = {"content": [{**max(top, key=lambda t: t["logprob"]), "top_logprobs": top}]}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": "scripted", "choices": [choice]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return Response(200, body)


def failure(status, message):
    """An error in OpenAI's shape, which a client may retry at once."""
    return Response(status, {"error": {"message": message}}, {"retry-after-ms": "1"})


@contextmanager
def openai_server(reply):
    """Serve `reply(body)`: a dict (the model's JSON), a string (its text) or a `Response`.

    If the script raises, the client gets an error, and the exception is raised again on leaving.
    """
    requests, headers, crashes = [], [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(body)
            headers.append({name.lower(): value for name, value in self.headers.items()})
            try:
                response = reply(body)
            except Exception as error:
                crashes.append(error)
                response = failure(418, "The script crashed.")
            if not isinstance(response, Response):
                response = completion(response if isinstance(response, str) else json.dumps(response))
            data = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
            self.send_response(response.status)
            sent = {"Content-Type": "application/json", "Content-Length": len(data), **response.headers}
            for name, value in sent.items():
                self.send_header(name, str(value))
            self.end_headers()
            with suppress(OSError):  # The client may have timed out, or been killed.
                self.wfile.write(data)

        def log_message(self, *args):
            pass

    class Http(ThreadingHTTPServer):
        request_queue_size = 128

    with Http(("127.0.0.1", 0), Handler) as http:
        thread = threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True)
        thread.start()
        try:
            yield Server(f"http://127.0.0.1:{http.server_port}/v1", requests, headers)
        finally:
            http.shutdown()
            thread.join()
            if crashes:
                raise crashes[0]


class FunctionModel:
    """A `Model` from `write(prompt, schema) -> dict` and `score(prompt, options) -> list`."""

    def __init__(self, write=None, score=None, name="functions"):
        self.name = name
        self.prompts = []
        self._write = write
        self._score = score

    def load(self):
        pass

    def write(self, prompt, schema, *, max_tokens, sampling=GREEDY):
        self.prompts.append(prompt)
        assert self._write, f"The {prompt.role} was not expected to write."
        usage = Usage(1, 10, 5)
        return Reply(validated(self._write(prompt, schema), schema, usage), usage)

    def score(self, prompt, options):
        self.prompts.append(prompt)
        assert self._score, f"The {prompt.role} was not expected to score."
        scores = [float(score) for score in self._score(prompt, options)]
        assert len(scores) == len(options)
        return Reply(scores, Usage(1, 10, 0))
