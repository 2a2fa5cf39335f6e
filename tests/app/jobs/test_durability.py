import json
import signal
import sqlite3
import subprocess
import sys
import threading
from importlib import import_module
from itertools import count
from pathlib import Path

import pytest
from faults import EMPTY, Model, agreeing, command, start, wait_until
from scripts import ACCEPT, THOUGHT, doing, op, planning, scripted, text_of
from standins import completion
from topics import save, topic_graph

import graphwright as gw
from graphwright.agents.models.rehearsal import _filled
from graphwright.api.examples import EXAMPLES
from graphwright.graph_tools.home import home_folder
from graphwright.jobs.ledger import Ledger

pytestmark = pytest.mark.slow


def answers(name="answers.jsonl"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def test_kills_and_interrupts_lose_nothing_and_pay_for_nothing_twice(cli, serve, truth, tmp_path):
    serve(Model())
    assert cli(*command(out="calm.jsonl"))[0] == 0
    assert {row["qid"]: row["answer"][0] for row in answers("calm.jsonl")} == truth
    server = serve(model := Model(latency=0.1))
    for stop, calls in ((signal.SIGKILL, 3), (signal.SIGINT, 7)):
        with start(tmp_path, server.url, command()) as process:
            wait_until(lambda calls=calls: len(server.requests) >= calls, process)
            process.send_signal(stop)
            assert "Traceback" not in process.stderr.read()
    assert cli(*command("--concurrency", 3))[0] == 0
    assert Path("answers.jsonl").read_bytes() == Path("calm.jsonl").read_bytes()
    # Only the one call that was in flight at each stop may have been made again.
    assert model.answered.total() - len(model.answered) <= 2


def test_a_full_disk_stops_the_run_and_it_carries_on_later(cli, serve, truth, monkeypatch):
    server, record = serve(Model()), Ledger.record

    def filling_up(ledger, stage, item, value, *, failed):
        if item == 3:
            ledger._db.execute("PRAGMA max_page_count = 1")
        record(ledger, stage, item, value, failed=failed)

    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "record", filling_up)
        status, _, err = cli(*command())
    assert status == 1 and "disk is full" in err and not Path("answers.jsonl").exists()
    assert cli(*command())[0] == 0 and len(answers()) == 12
    assert len(server.requests) <= sum(row["usage"]["calls"] for row in answers()) + 1


def test_changes_are_noticed_and_strangers_are_not_overwritten(cli, serve, truth):
    server, first = serve(Model()), next(iter(truth))
    cli(*command())
    paid = len(server.requests)
    assert cli(*command())[0] == 0 and len(server.requests) == paid
    assert cli(*command("--max-calls", 0))[0] == 0 and {row["status"] for row in answers()} == {"over_budget"}
    Path("towns.csv").write_text(Path("towns.csv").read_text().replace(f",{truth[first]}\n", ",Newtown\n"))
    assert cli(*command())[0] == 0 and answers()[0]["answer"] == ["Newtown"]

    Path("answers.jsonl").write_text("My notes")
    status, _, err = cli(*command())
    assert (status, Path("answers.jsonl").read_text()) == (2, "My notes") and "--overwrite" in err
    assert cli(*command("--overwrite"))[0] == 0


def test_one_failing_item_is_recorded_and_alone_is_tried_again(cli, serve, truth):
    cursed = list(truth)[4]
    serve(lambda body: EMPTY if f"does {cursed}" in text_of(body) else agreeing(body))
    assert cli(*command())[0] == 1
    assert [row["qid"] for row in answers() if row["status"] != "answered"] == [cursed]
    server = serve(agreeing)
    assert cli(*command())[0] == 0
    assert server.requests and all(f"does {cursed}" in text_of(body) for body in server.requests)


def crashing_once(monkeypatch, target):
    """The first call of a function raises what no part of the product expects."""
    module, _, name = target.rpartition(".")
    real, calls = getattr(import_module(module), name), count()

    def crashing(*arguments, **options):
        if not next(calls):
            raise ZeroDivisionError("with sk-abcdefghijk")
        return real(*arguments, **options)

    monkeypatch.setattr(target, crashing)


def test_a_bug_costs_one_question_which_is_tried_again(cli, serve, truth, monkeypatch):
    serve(agreeing)
    crashing_once(monkeypatch, "graphwright.workflows.counselor.outcome.prove")
    assert cli(*command())[0] == 1
    lost, *others = answers()
    assert (lost["status"], lost["qid"], set(lost)) == ("error", next(iter(truth)), set(others[0]))
    assert "ZeroDivisionError" in lost["text"] and "abcdef" not in lost["text"]
    assert {row["status"] for row in others} == {"answered"}
    assert cli(*command())[0] == 0 and {row["qid"]: row["answer"][0] for row in answers()} == truth


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("workflows.labeller.outcome._argument", "classify g --icl --model openai:m"),
        ("workflows.counselor.outcome.prove", "eval ask towns.csv solved.jsonl --model none"),
        ("api.teaching.options_for", "teach towns.csv solved.jsonl --memory lessons"),
    ],
)
def test_a_bug_ends_no_other_batch(cli, serve, truth, monkeypatch, tmp_path, target, words):
    serve(agreeing)
    save(topic_graph(12), tmp_path / "g")
    solved = [{"question": f"What does {a} supply?", "answer": [b]} for a, b in list(truth.items())[:3]]
    Path("solved.jsonl").write_text("\n".join(map(json.dumps, solved)))
    crashing_once(monkeypatch, f"graphwright.{target}")
    status, out, err = cli(*words.split())
    assert status == 1 and (out + err).count("ZeroDivisionError") == 1
    assert cli(*words.split())[0] == 0


def test_the_token_budget_holds_across_threads_and_resumes(cli, serve, truth):
    server = serve(lambda body: completion(json.dumps(agreeing(body)), usage=(1400, 100)))
    for _ in range(2):
        status, _, err = cli(*command("--token-budget", 9000, "--concurrency", 4))
        assert status == 1 and "--token-budget" in err and 0 < 1500 * len(server.requests) <= 9000
    assert cli(*command("--token-budget", 900_000))[0] == 0


def test_concurrency_is_reached_and_the_rate_limit_paces_every_request(cli, serve, truth, monkeypatch):
    together, paced = threading.Barrier(4, timeout=60), []
    monkeypatch.setattr(
        "langchain_core.rate_limiters.InMemoryRateLimiter.acquire",
        lambda self: paced.append(self.requests_per_second),
    )

    def reply(body):
        if len(server.requests) <= 4:
            together.wait()
        return agreeing(body)

    server = serve(reply)
    assert cli(*command("--concurrency", 4, "--rate-limit", 120))[0] == 0
    assert paced == [2] * len(server.requests)


def test_a_dry_run_calls_nobody_and_foresees_the_calls(cli, serve, truth):
    # The estimate counts a review of each question, which a query that the ranker agrees with is spared.
    server = serve(lambda body: _filled(body["response_format"]["json_schema"]["schema"]))
    foreseen = json.loads(cli(*command("--dry-run", "--json", "--price-input", 2))[1])
    assert (server.requests, Path("answers.jsonl").exists()) == ([], False)
    assert foreseen["cost"] == pytest.approx(2e-6 * foreseen["input_tokens"])
    cli(*command())
    assert foreseen["calls"] == len(server.requests)


def test_a_dry_run_of_eval_counts_the_calls_and_makes_none(cli, serve, tmp_path):
    server, graph = serve(agreeing), save(topic_graph(30), tmp_path / "g")
    scoring = "eval", "classify", graph, "--model", "openai:m", "--icl", "--seeds", 2, "--sample", 4
    assert json.loads(cli(*scoring, "--dry-run", "--json")[1])["calls"] == 8
    assert not server.requests
    assert cli(*scoring)[0] == 0 and len(server.requests) == 8


def test_classify_resumes_too(cli, serve, tmp_path):
    arguments = (
        "classify",
        save(topic_graph(30), tmp_path / "g"),
        "--out",
        "o.csv",
        "--model",
        "openai:m",
        "--icl",
    )
    server = serve(lambda body: completion(json.dumps(agreeing(body)), usage=(3000, 0)))
    assert cli(*arguments, "--token-budget", 10_000)[0] == 1 and 0 < len(server.requests) < 15
    assert cli(*arguments)[0] == 0 and len(server.requests) == 15


def test_a_ledger_of_format_1_opens():
    with sqlite3.connect(home_folder("runs") / "old.sqlite") as database:
        database.executescript((Path(__file__).parents[2] / "fixtures" / "ledger-v1.sql").read_text())
    database.close()
    ledger = Ledger("old")
    assert (ledger.finished("s"), ledger.result("s", 0), ledger.paid()) == ({0}, {"status": "answered"}, 15)
    ledger.close(keep=False)


RESUME = """
import sys, graphwright as gw
from langgraph.checkpoint.sqlite import SqliteSaver
with SqliteSaver.from_conn_string(sys.argv[1]) as saver:
    counselor = gw.graph_counselor(sys.argv[2], model="openai:m", mode="paper", checkpointer=saver)
    print(counselor.invoke(None, {"configurable": {"thread_id": "t"}})["answer"])
"""


def test_a_checkpointed_run_resumes_in_a_new_process_with_its_handles(serve, tmp_path):
    from langgraph.checkpoint.sqlite import SqliteSaver

    path = str(tmp_path / "checkpoints.sqlite")
    with (
        scripted(planning(), THOUGHT, doing(op("retrieve", text="Mars"))) as (model, _),
        SqliteSaver.from_conn_string(path) as saver,
    ):
        counselor = gw.graph_counselor(EXAMPLES / "space", model=model, mode="paper", checkpointer=saver)
        counselor.invoke(
            {"question": "Who discovered Titan?"},
            {"configurable": {"thread_id": "t"}},
            interrupt_after=["executor"],
        )
    rest = [
        planning(),
        THOUGHT,
        doing(op("neighbors", of="r1", relation="orbits", direction="in")),
        planning("answer", "r2"),
        ACCEPT,
    ]
    serve(lambda body: rest.pop(0))
    done = subprocess.run(
        [sys.executable, "-c", RESUME, path, EXAMPLES / "space"], capture_output=True, text=True
    )
    assert done.stdout.strip() == "['Phobos', 'Deimos']", done.stderr
