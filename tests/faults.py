"""A chain of towns with one right answer a question, and a loopback model that agrees or misbehaves."""

import json
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections import Counter

from scripts import FINDER_QUERY, querying, text_of
from standins import Response, completion, failure

from graphwright.agents.models.rehearsal import _filled

SYLLABLES = ["ba", "do", "fi", "gu", "ka", "lo", "mi", "nu", "pe", "ro", "su", "ti", "va", "zo"]


def write_job(folder, size):
    """Writes towns.csv and questions.jsonl, and returns each question's answer."""
    rng, names = random.Random(0), set()
    while len(names) < size + 1:
        names.add("".join(rng.choices(SYLLABLES, k=4)).title())
    pairs = list(zip(sorted(names), sorted(names)[1:], strict=False))
    (folder / "towns.csv").write_text(
        "source,relation,target\n" + "".join(f"{a},supplies,{b}\n" for a, b in pairs)
    )
    rows = [json.dumps({"qid": a, "question": f"What does {a} supply?"}) for a, _ in pairs]
    (folder / "questions.jsonl").write_text("\n".join(rows))
    return dict(pairs)


def agreeing(body):
    """Answers the two questions that the tests ask, and accepts whatever it is shown."""
    schema = body["response_format"]["json_schema"]["schema"]
    if "query" not in schema["properties"]:
        return _filled(schema)
    town = re.search(r"What does (\w+) supply", text_of(body))
    return querying("", f'neighbors(retrieve("{town[1]}"), "supplies", "out")') if town else FINDER_QUERY


class Model:
    """Counts the requests that it has answered. `faults` is the share that fail in a passing way."""

    def __init__(self, latency=0.0, faults=0.0):
        self.answered, self.latency, self.faults = Counter(), latency, faults
        self._random, self._lock = random.Random(0), threading.Lock()

    def __call__(self, body):
        time.sleep(self.latency)
        with self._lock:
            if self._random.random() < self.faults:
                return self._random.choice(PASSING)
            self.answered[json.dumps(body["messages"])] += 1
        return agreeing(body)


DROPPED = Response(200, "{", {"Content-Length": 100})
PASSING = [
    Response(429, {"error": {"message": "Rate limit reached"}}, {"Retry-After": "0.1"}),
    failure(500, "Oops"),
    failure(503, "Busy"),
    DROPPED,
]
EMPTY = completion("")


def command(*flags, out="answers.jsonl"):
    return [
        "ask",
        "towns.csv",
        "--questions",
        "questions.jsonl",
        "--out",
        out,
        "--model",
        "openai:m",
        *map(str, flags),
    ]


def start(folder, url, arguments):
    environment = os.environ | {"OPENAI_BASE_URL": url}
    program = [sys.executable, "-m", "graphwright", *arguments]
    return subprocess.Popen(program, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True)


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
