"""A real server under load from 32 clients, with a 200 ms stand-in model, and under Schemathesis."""

from __future__ import annotations

import argparse
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import product
from pathlib import Path

import httpx
import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from faults import SYLLABLES
from scripts import querying, text_of
from serving import serving
from standins import openai_server
from topics import save, topic_graph

from graphwright.agents.models.rehearsal import _filled

WORDINGS = [
    "Where does {person} work?",
    "Which company employs {person}?",
    "How old is {person}?",
    "What salary does {person} earn, and who is their manager?",
    "Who works at {company}?",
    "How many people at {company} are older than {number}?",
    "List the {small} best paid employees of {company}.",
    "What is the average age of the staff of {company}, for each manager?",
    "Who reports to the manager of {person}?",
    "Does {person} work for a company in {city}?",
    "Which firms based in {city} have more than {small} workers?",
    "Show everyone in {city} under {number}, youngest first.",
    "Is {person} paid more than {other}?",
    "How is {person} connected to {other}?",
    "What share of total pay in {city} goes to {company}?",
    "count colleagues of {person} aged between 20 and {number}",
]


def write_firms(folder: Path, count: int) -> list[str]:
    """A graph of 2,000 people in 100 companies, and different questions about it."""
    rng = random.Random(0)
    names = rng.sample(["".join(parts).title() for parts in product(SYLLABLES, repeat=3)], 2120)
    people, companies, cities = (
        [f"{a} {rng.choice(names)}" for a in names[:2000]],
        names[2000:2100],
        names[2100:],
    )
    nodes = [f"{name},person,{rng.randrange(20, 66)},{rng.randrange(30, 150)}000" for name in people]
    nodes += [f"{name},company,," for name in companies] + [f"{name},city,," for name in cities]
    edges = [f"{name},works_at,{rng.choice(companies)}" for name in people]
    edges += [f"{name},reports_to,{rng.choice(people[:200])}" for name in people[200:]]
    edges += [f"{name},based_in,{rng.choice(cities)}" for name in companies]
    folder.mkdir()
    (folder / "nodes.csv").write_text("\n".join(["id,type,age,salary", *nodes]))
    (folder / "edges.csv").write_text("\n".join(["source,relation,target", *edges]))
    choices = {"person": people, "other": people, "company": companies, "city": cities}
    choices |= {"number": range(25, 60), "small": range(2, 20)}
    questions: dict[str, None] = {}
    while len(questions) < count:
        questions[rng.choice(WORDINGS).format(**{k: rng.choice(v) for k, v in choices.items()})] = None
    return list(questions)


def writing_a_query(body: dict) -> dict:
    """After 200 ms, a join with a grouping, whatever was asked. It costs the server what a real one would."""
    time.sleep(0.2)
    schema = body["response_format"]["json_schema"]["schema"]
    if "query" not in schema["properties"]:
        return _filled(schema)
    least = 30_000 + zlib.crc32(text_of(body).encode()) % 100_000
    return querying(
        "SELECT e.target, avg(p.age) FROM person p JOIN edges e ON e.source = p.name "
        f"WHERE e.relation = 'works_at' AND p.salary > {least} GROUP BY 1 ORDER BY 2 LIMIT 5"
    )


def ask(client: httpx.Client, question: str) -> str:
    reply = client.post("/ask/invoke", json={"input": {"question": question, "min_confidence": 0}})
    return reply.raise_for_status().json()["output"]["status"]


def load(folder: Path, count: int) -> None:
    questions = write_firms(folder / "firms", 20 + count)
    with (
        openai_server(writing_a_query) as model,
        serving(folder / "firms", "--model", "openai:m", OPENAI_BASE_URL=model.url) as url,
    ):
        [server] = psutil.Process().children()
        client = httpx.Client(base_url=url, timeout=300, limits=httpx.Limits(max_keepalive_connections=32))

        def rate(clients: int, some: list[str]) -> float:
            started, used, calls = time.perf_counter(), sum(server.cpu_times()[:2]), len(model.requests)
            with ThreadPoolExecutor(clients) as pool:
                statuses = Counter(pool.map(partial(ask, client), some))
            speed = len(some) / (time.perf_counter() - started)
            print(
                f"{clients} clients: {dict(statuses)}, {speed:.1f} a second; for each, "
                f"{1000 * (sum(server.cpu_times()[:2]) - used) / len(some):.0f} ms of CPU and "
                f"{(len(model.requests) - calls) / len(some):.1f} calls; "
                f"{server.memory_info().rss / 1e6:.0f} MB"
            )
            return speed

        list(map(partial(ask, client), questions[:8]))
        alone = rate(1, questions[8:20])
        print(f"{rate(32, questions[20:]) / alone:.1f} times one client")


def compare(folder: Path, count: int, against: str) -> None:
    """Two servers take each question in turn, so that other work on the machine slows both alike."""
    questions, sides = write_firms(folder / "firms", 8 + count), []
    with openai_server(writing_a_query) as model, ExitStack() as stack:
        for program in ([sys.executable, "-m", "graphwright"], shlex.split(against)):
            own = {"OPENAI_BASE_URL": model.url, "GRAPHWRIGHT_HOME": str(folder / f"home-{len(sides)}")}
            url = stack.enter_context(
                serving(folder / "firms", "--model", "openai:m", program=program, **own)
            )
            sides.append(httpx.Client(base_url=url, timeout=300))
        servers = sorted(psutil.Process().children(), key=psutil.Process.create_time)

        def used_after(some: list[str]) -> list[float]:
            statuses = Counter(ask(client, question) for question, client in product(some, sides))
            assert set(statuses) == {"answered"}, statuses
            return [sum(server.cpu_times()[:2]) for server in servers]

        before, after = used_after(questions[:8]), used_after(questions[8:])
    ours, theirs = (1000 * (end - start) / count for start, end in zip(before, after, strict=True))
    print(f"{ours:.0f} ms of CPU for each of {count} questions, against {theirs:.0f}")


def fuzz(folder: Path) -> None:
    """A stream that is cut has the status 200, but its traceback in the log fails `serving`."""
    flags = "--model", "none", "--beta", 0.3, "--gamma", 0.1, "--allow-teaching", "--timeout", 3000
    with serving(save(topic_graph(60), folder / "topics"), *flags) as url:
        paths = httpx.get(f"{url}/openapi.json").json()["paths"]
        assert sum("/stream" in path for path in paths) == 9
        checks = ["--checks", "not_a_server_error", "--max-examples", "25", "--request-timeout", "300"]
        subprocess.run(
            [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json", *checks],
            cwd=folder,
            check=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=("load", "compare", "fuzz"))
    parser.add_argument("--questions", type=int, default=400, help="for the 32 clients, or to compare on")
    parser.add_argument(
        "--against", default="graphwright", help="the other installation's graphwright command"
    )
    arguments = parser.parse_args()
    job = {
        "load": partial(load, count=arguments.questions),
        "compare": partial(compare, count=arguments.questions, against=arguments.against),
        "fuzz": fuzz,
    }[arguments.job]
    with tempfile.TemporaryDirectory() as name:
        os.environ["GRAPHWRIGHT_HOME"] = str(Path(name, "home"))
        job(Path(name))


if __name__ == "__main__":
    main()
