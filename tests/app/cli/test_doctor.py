import json

from providers import KEY, PROVIDERS, hosting
from standins import completion, failure

OPENAI = PROVIDERS["openai"]
RIGHT = {"things": ["kite", "door"], "remark": None, "choice": "B", "thing": "kite", "place": "The attic"}


def knowing(body):
    schema = json.loads(body["messages"][-1]["content"].partition("this schema:\n")[2] or "{}")
    return {name: RIGHT[name] for name in schema["properties"]} if schema else "B"


def test_it_says_what_works_and_what_was_dropped(cli):
    with hosting(
        OPENAI, lambda body: failure(400, "No temperature") if "temperature" in body else knowing(body)
    ):
        status, out, _ = cli("doctor", "--model", "openai:m")
    assert status == 0 and out.endswith("It is ready to use.\n") and out.count("\nok ") == 6
    assert "no log-probabilities" in out and "takes no temperature" in out


def test_it_notices_a_window_that_ollama_cut(cli):
    def reply(body):
        cut = completion(json.dumps({"place": "A crate"}), usage=(4096, 5))
        cut.body["system_fingerprint"] = "fp_ollama"
        return cut if "Crate" in body["messages"][-1]["content"] else knowing(body)

    with hosting(OPENAI, reply):
        report = json.loads(cli("doctor", "--model", "openai:m", "--json")[1])
    [note] = [check for check in report["checks"] if check["status"] != "ok"]
    assert note["check"] == "long prompt" and "4,096" in note["text"]


def test_a_failure_is_reported_once_and_without_waiting(cli):
    with hosting(OPENAI, lambda body: OPENAI.error(429, f"Too many for {KEY}")) as server:
        status, out, err = cli("doctor", "--model", "openai:m")
    assert (status, len(server.requests)) == (1, 2) and "rate limit" in out and KEY not in out + err
    status, out, _ = cli("doctor", "--model", "openai:m")
    assert status == 1 and "OPENAI_API_KEY" in out
