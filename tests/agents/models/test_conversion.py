"""Tiny random models of each family, converted and run on llama.cpp, against transformers."""

import json
import shutil

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from graphwright.agents.models import load_model
from graphwright.agents.models.files import gguf_file
from graphwright.agents.models.sizes import _measured
from graphwright.graph_tools.errors import ModelError
from graphwright.graph_tools.hub import fetch_model

pytestmark = pytest.mark.slow

SIZES = {"hidden_size": 48, "intermediate_size": 80, "num_hidden_layers": 4, "initializer_range": 0.15}
HEADS = {"num_attention_heads": 3, "num_key_value_heads": 1, "vocab_size": 49160}
TOKENS = {"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 2}
STRETCHED = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "low_freq_factor": 1.0}
STRETCHED |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 32}
SCALES = {"attention_multiplier": 0.4, "embedding_multiplier": 3.0, "residual_multiplier": 0.5}
FAMILIES = {
    "llama": {"rope_parameters": STRETCHED},
    "smollm3": {},
    "granite": SCALES | {"logits_scaling": 0.7, "tie_word_embeddings": True},
    "qwen2": {},
    "qwen3": {"head_dim": 24},
}
TEXT = "The kite is red, and the boat is blue. The door of the old house by the river is"


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(fetch_model("HuggingFaceTB/SmolLM2-135M-Instruct"))


def saved(folder, tokenizer, family="llama"):
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **SIZES, **HEADS, **TOKENS, **FAMILIES[family])
    network = AutoModelForCausalLM.from_config(config).eval()
    for name, weights in network.named_parameters():
        if name.endswith(".bias"):
            torch.nn.init.normal_(weights)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return network


@pytest.mark.parametrize("family", FAMILIES)
def test_a_converted_model_predicts_what_the_original_does(family, tokenizer, tmp_path):
    network = saved(tmp_path, tokenizer, family)
    assert _measured(str(tmp_path)) == pytest.approx(network.num_parameters(), rel=0.5)
    with torch.no_grad():
        expected = network(torch.tensor([tokenizer.encode(TEXT)])).logits[0, -1].log_softmax(-1)
    server = load_model(f"local:{tmp_path}")._loaded().server
    reply = server.handle_completions({"prompt": TEXT, "max_tokens": 1, "n_probs": 20, "temperature": 0})
    top = {t["id"]: t["logprob"] for t in reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"]}
    assert len(top) == 20 and top == pytest.approx({n: float(expected[n]) for n in top}, abs=0.05)
    assert _measured(str(tmp_path)) == pytest.approx(network.num_parameters(), abs=8)


def test_a_folder_is_converted_again_only_when_it_changes(tokenizer, tmp_path):
    saved(folder := tmp_path / "model", tokenizer)
    made = (first := gguf_file(str(folder))).stat().st_mtime_ns
    assert gguf_file(str(folder)).stat().st_mtime_ns == made
    saved(folder, tokenizer, "qwen2")
    second = gguf_file(str(folder))
    assert second != first and not first.exists()
    (published := tmp_path / "published").mkdir()
    for name in ("a-Q2_K", "mmproj-Q4_K_M", "a-Q4_K_M-00001-of-00002", "a-Q8_0"):
        shutil.copy(second, published / f"{name}.gguf")
    assert gguf_file(str(published)).name == "a-Q8_0.gguf"


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("config.json", None, "no config.json"),
        ("config.json", {"model_type": "own"}, "architecture is 'own'"),
        ("config.json", {"rope_scaling": {"type": "yarn"}}, "yarn"),
        ("config.json", {"quantization_config": {"bits": 4}}, "quantization_config"),
        ("tokenizer.json", {"pre_tokenizer": None}, "tokenizer is of another kind"),
        ("chat_template.jinja", None, "no chat template"),
        ("model.safetensors", None, "no safetensors weights"),
    ],
)
def test_what_cannot_be_converted_is_told_what_to_use(file, change, cause, tokenizer, tmp_path):
    saved(tmp_path, tokenizer)
    path = tmp_path / file
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change)) if change else path.unlink()
    with pytest.raises(ModelError, match=f"{cause}.*local:FILE.gguf"):
        load_model(f"local:{tmp_path}").load()
