"""Kills every kind of batch at random moments, two runs at a time, while 20% of model requests fail.

Each run must end with the output of an undisturbed one, having paid again only for calls in flight at a kill.
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from faults import Model, write_job
from standins import openai_server
from topics import save, topic_graph

WIDTH, KILLS_A_RUN = 2, 5
KINDS = {
    "ask": "ask towns.csv --questions {side}.jsonl",
    "eval ask": "eval ask towns.csv {side}.jsonl --json",
    "teach": "teach towns.csv {side}.jsonl --memory {side}.memory --json",
    "classify": "classify {side}.graph --icl --out {side}.csv",
    "eval classify": "eval classify {side}.graph --icl --seeds 2 --sample 12 --json",
    "flow": "flow forward a.graph --train train.csv --test {side}.test.csv --mode paper --out {side}.csv",
    "eval flow": "eval flow --settings {setting} --size 30 --replications 6 --rows 2 --mode paper --json",
}
SIDES = {"a": "slow", "b": "fast"}

# Runs are forked from a process that has imported these, or start-up would be most of the time.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        *(
            "graphwright.cli",
            "graphwright.jobs.questions",
            "graphwright.jobs.labels",
            "graphwright.jobs.forecasts",
        ),
        *(
            "graphwright.agents.models.openai_chat",
            "langchain_openai",
            "langchain.chat_models",
            "duckdb",
            "faiss",
        ),
        *("openai.resources.chat", "sentence_transformers", "sklearn.linear_model", "numba", "jsonschema"),
    ]
)


def write_inputs(folder: Path) -> None:
    rng, towns = random.Random(0), list(write_job(folder, 60).items())
    rows = [json.dumps({"question": f"What does {a} supply?", "answer": [b]}) for a, b in towns]

    def infected() -> str:
        return '"' + json.dumps([f"n{n}" for n in rng.sample(range(50), 4)]).replace('"', '""') + '"'

    header = "run,source_interval,source_nodes,target_interval,target_nodes\n"
    (folder / "train.csv").write_text(
        header + "".join(f"{r},0,{infected()},1,{infected()}\n" for r in range(3))
    )
    for number, side in enumerate(SIDES):
        (folder / f"{side}.jsonl").write_text("\n".join(rows[number::2]))
        (folder / f"{side}.test.csv").write_text(
            header + "".join(f"{r},0,{infected()},1,\n" for r in range(24))
        )
        save(topic_graph(50, number), folder / f"{side}.graph")


def command(folder: Path, url: str, kind: str, side: str) -> None:
    from graphwright.cli import main

    os.chdir(folder)
    os.environ["OPENAI_BASE_URL"] = url
    for number, name in ((1, "out"), (2, "err")):
        os.dup2(os.open(f"{side}.{name}", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), number)
    words = KINDS[kind].format(side=side, setting=SIDES[side]).split()
    sys.exit(main([*words, "--model", "openai:m", "--concurrency", str(WIDTH)]))


def untimed(value: object) -> object:
    if isinstance(value, dict):
        return {key: untimed(part) for key, part in value.items() if "second" not in key}
    return list(map(untimed, value)) if isinstance(value, list) else value


def run(folder: Path, kind: str, side: str, moments: list[float], calm: dict | None = None) -> dict:
    """`moments` are shares of the undisturbed run: of its requests, or of its time if it makes few."""
    model, kills = Model(latency=0.01, faults=0.2 if calm else 0), 0
    with openai_server(model) as server:
        for moment in [*moments, None]:
            process = FORKS.Process(target=command, args=(folder, server.url, kind, side))
            process.start()
            started, before = time.monotonic(), model.answered.total()
            while moment is not None and process.is_alive():
                if calm["calls"] < 2 * KILLS_A_RUN:
                    due = time.monotonic() - started > moment * calm["seconds"]
                else:
                    due = model.answered.total() > max(before, moment * calm["calls"])
                if due:
                    process.kill()
                    break
                time.sleep(0.004)
            process.join()
            if process.exitcode >= 0:
                break
            kills += 1
    assert process.exitcode == 0, (kind, (folder / f"{side}.err").read_text())
    table = folder / f"{side}.csv"
    output = [untimed(json.loads(line)) for line in (folder / f"{side}.out").read_text().splitlines()]
    if kind == "teach":
        import graphwright as gw

        taught = gw.lessons(folder / "towns.csv", memory=folder / f"{side}.memory")
        output.append(sorted((lesson["subject"], lesson["lesson"]) for lesson in taught))
    return {
        "output": [output, table.exists() and table.read_text()],
        "calls": model.answered.total(),
        "kills": kills,
        "seconds": time.monotonic() - started,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=list(KINDS), default=list(KINDS))
    arguments = parser.parse_args()
    rng, calm = random.Random(arguments.seed), {}
    totals: dict[str, Counter[str]] = {kind: Counter() for kind in arguments.only}
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(len(SIDES)) as pool:
        inputs, folder, home = (Path(name, part) for part in ("inputs", "work", "home"))
        os.environ["GRAPHWRIGHT_HOME"] = str(home)
        inputs.mkdir()
        write_inputs(inputs)

        def reset() -> None:
            for used in (folder, home / "runs", home / "memory"):
                shutil.rmtree(used, ignore_errors=True)
            (home / "replies.sqlite").unlink(missing_ok=True)
            shutil.copytree(inputs, folder)

        while sum(total["kills"] for total in totals.values()) < arguments.kills:
            kind = min(totals, key=lambda kind: (totals[kind]["runs"], totals[kind]["kills"]))
            for side in SIDES if (kind, "a") not in calm else ():
                reset()
                calm[kind, side] = run(folder, kind, side, [])
            reset()
            moments = {side: sorted(rng.uniform(0, 0.8) for _ in range(KILLS_A_RUN)) for side in SIDES}
            runs = {
                side: pool.submit(run, folder, kind, side, moments[side], calm[kind, side]) for side in SIDES
            }
            for side, future in runs.items():
                got, wanted = future.result(), calm[kind, side]
                again = got["calls"] - wanted["calls"]
                totals[kind].update(runs=1, kills=got["kills"], calls=wanted["calls"], again=again)
                totals[kind].update(
                    wrong=got["output"] != wanted["output"], overpaid=again > WIDTH * got["kills"]
                )
            print(kind, dict(totals[kind]), file=sys.stderr, flush=True)
    whole = sum(totals.values(), Counter())
    for kind, total in (totals | {"all": whole}).items():
        print(
            f"{kind:<14}",
            *(f"{key} {total[key]:<5}" for key in ("runs", "kills", "calls", "again", "wrong", "overpaid")),
        )
    raise SystemExit(whole["wrong"] + whole["overpaid"] > 0)


if __name__ == "__main__":
    main()
