"""One rule says whether a model is small, in all three workflows."""

import json
import re

import gguf
import numpy as np
import pytest
from providers import PROVIDERS, hosting
from standins import Response

import graphwright as gw
from graphwright.agents.models import load_model
from graphwright.agents.models.base import Prompt
from graphwright.agents.models.sizes import is_small
from graphwright.agents.schemas import one_of, record
from graphwright.api.services import services_for

OPENAI, OLLAMA = PROVIDERS["openai"], PROVIDERS["ollama"]
SMALL = """local local:owner/unknown ollama:llama3.2:1b openai:Qwen/Qwen3-4B ollama:gemma3n:e4b
ollama:smollm2:135m
bedrock_converse:meta.llama3-2-3b-instruct-v1:0 openai:stablelm-2-1_6b ollama:phi3:3.8b-mini-128k-q4_K_M"""
LARGE = """openai:gpt-4o-mini anthropic:claude-sonnet-4-5 ollama:mixtral:8x7b openai:Qwen3-30B-A3B openai:4x3B
openai:Qwen2.5-7B-Instruct-1M openai:gpt-4.1-1m openai:llama_3_8b openai:model-4bit
local:owner/Llama-3.3-70B"""


def test_a_size_in_the_name():
    assert [name for name in (SMALL + " " + LARGE).split() if is_small(name)] == SMALL.split()


@pytest.mark.parametrize(("rows", "name", "small"), [(70_000, "a-1b", False), (1_000, "a-70b", True)])
def test_a_files_header_counts_before_its_name(rows, name, small, tmp_path):
    writer = gguf.GGUFWriter(path := tmp_path / f"{name}.gguf", "llama")
    writer.add_token_list(["a", "bc"])
    writer.add_token_types([1, 1])
    writer.add_tensor_info("weights", (rows, 1_000_000), np.dtype("float16"), 0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    assert is_small(load_model(f"local:{path}", cache=True)) == small
    path.write_bytes(path.read_bytes()[:60])
    assert is_small(f"local:{path}") != small


def test_a_folder_is_measured_by_its_settings(tmp_path):
    config = {"hidden_size": 4096, "num_attention_heads": 32, "intermediate_size": 11008, "vocab_size": 32000}
    for layers, small in ((32, False), (8, True)):
        (tmp_path / "config.json").write_text(json.dumps(config | {"num_hidden_layers": layers}))
        assert is_small(f"local:{tmp_path}") == small


@pytest.mark.parametrize(("status", "count", "small"), [(200, 3e9, True), (200, 8e9, False), (404, 1, False)])
def test_ollama_is_asked_where_the_name_does_not_say(status, count, small):
    with hosting(OLLAMA, lambda body: Response(status, {"model_info": {"general.parameter_count": count}})):
        assert is_small(load_model("ollama:llama3.2")) == small


@pytest.mark.parametrize(
    ("name", "size", "small"),
    [("a-1b", None, True), ("a-70b", None, False), ("a-1b", "large", False), ("a-70b", "small", True)],
)
def test_the_workflows_agree_and_can_be_overruled(name, size, small):
    with hosting(OPENAI, lambda body: {}):
        given = {"memory": False, "rates": {"beta": 0.3}, "model_size": size}
        services = services_for(gw.example("tickets"), f"openai:{name}", **given)
    assert services.workflows["ask"].context.route.name == ("small" if small else "capable")
    assert services.labeller.writes == services.workflows["flow"].context.writes != small


@pytest.mark.parametrize("provider", PROVIDERS.values(), ids=PROVIDERS)
def test_a_choice_of_forms_goes_inside_an_object(provider):
    schema = {"anyOf": [record(find=one_of([word])) for word in ("path", "other")]}
    with hosting(provider, lambda body: provider.reply('{"reply": {"find": "other"}}')) as server:
        reply = load_model(provider.spec).write(Prompt("planner", "", "Which?"), schema, max_tokens=20)
    assert reply.value == {"find": "other"} and len(server.requests) == 1
    assert "reply" in json.dumps(provider.schema_in(server.requests[0]))


def test_a_small_hosted_model_tries_again_in_any_layout(space):
    queries = iter(["SELECT nothing FROM nowhere WHERE (", "select count(*)\nfrom planet"])

    def reply(body):
        table = re.search(r"(?m)^(\w)\. table$", body["messages"][-1]["content"])
        return {"choice": table[1]} if table else {"query": next(queries)}

    with hosting(OPENAI, reply):
        counselor = gw.graph_counselor(space, "openai:a-1b", memory=False)
        result = counselor.invoke({"question": "Tally the wanderers, please."})
    assert (result["reading"] or result)["answer"] == ["8"], result["text"]
