"""Writes a Llama-like checkpoint as a quantised GGUF file, for llama.cpp."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from graphwright.agents.models.sizes import parameters_in_config
from graphwright.graph_tools.errors import ModelError
from graphwright.graph_tools.progress import progress

_FAMILIES = ("llama", "smollm3", "granite", "qwen2", "qwen3")
_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}%s| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_SPLITTERS = {
    ("ByteLevel",): "gpt-2",
    ("Digits", "ByteLevel"): "smollm",
    (_WORDS % "{1,3}", "ByteLevel"): "llama-bpe",
    (_WORDS % "", "ByteLevel"): "qwen2",
}
"""For the steps by which a tokenizer cuts text into words, llama.cpp's name."""
_SETTINGS = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "head_count": "num_attention_heads",
    "head_count_kv": "num_key_value_heads",
    "key_length": "head_dim",
    "value_length": "head_dim",
    "rope_dimension_count": "head_dim",
    "layer_norm_rms_eps": "rms_norm_eps",
    "rope_freq_base": "rope_theta",
    "vocab_size": "vocab_size",
    "attention_scale": "attention_multiplier",
    "embedding_scale": "embedding_multiplier",
    "residual_scale": "residual_multiplier",
    "logit_scale": "logits_scaling",
    "bos_token_id": "bos_token_id",
    "eos_token_id": "eos_token_id",
}
_FINE = ("token_embd", "output", "attn_k", "attn_v")
"""These keep eight bits: they are small, or suffer most from four."""
_ALL_FINE_BELOW = 2e9
_ROWS = 8192


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    config: dict[str, Any]
    tokenizer: dict[str, Any]
    splitter: str
    chat_template: str


def read_checkpoint(folder: Path, name: str, chat_template: str | None = None) -> Checkpoint:
    """From the settings alone, so that a model is refused before its weights are downloaded."""
    try:
        config = _config(folder)
        tokenizer, about = (_json(folder / f"{file}.json") for file in ("tokenizer", "tokenizer_config"))
        numbers = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
        for end in ("bos_token", "eos_token"):
            token, listed = about.get(end), config.get(f"{end}_id")
            token = token["content"] if isinstance(token, dict) else token
            config[f"{end}_id"] = numbers.get(token, listed[0] if isinstance(listed, list) else listed)
        splitter = "smaug-bpe" if config["model_type"] == "smollm3" else _splitter(tokenizer)
        return Checkpoint(
            name, folder, config, tokenizer, splitter, chat_template or _template(folder, about)
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise _refusal(name, error) from None


def write_gguf(checkpoint: Checkpoint, out: Path) -> None:
    """One tensor is in memory at a time."""
    config = checkpoint.config
    writer: Any = gguf.GGUFWriter(out, config["model_type"], use_temp_file=True)
    for setting, key in _SETTINGS.items():
        if config.get(key) is not None:
            getattr(writer, f"add_{setting}")(config[key])
    _add_vocabulary(writer, checkpoint)
    if config["rope_type"] == "llama3":
        writer.add_tensor("rope_freqs.weight", _stretches(config))
    try:
        _add_weights(writer, checkpoint.folder, config)
    except (SafetensorError, ValueError) as error:
        raise _refusal(checkpoint.name, error) from None
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _refusal(name: str, error: Exception) -> ModelError:
    cause = f"its settings lack {error}" if isinstance(error, KeyError) else str(error)[:200]
    return ModelError(
        f"Cannot convert the model {name}: {cause}. Llama 3, Qwen 2 and 3, SmolLM and Granite 3 chat models "
        "are converted. For any other, name a GGUF repository or file of it, as in local:OWNER/MODEL-GGUF "
        "or local:FILE.gguf, or serve it and use ollama:NAME or openai:NAME."
    )


def _json(path: Path) -> Any:
    if not path.is_file():
        raise ValueError(f"it has no {path.name}")
    return json.loads(path.read_bytes())


def _config(folder: Path) -> dict[str, Any]:
    config = _json(folder / "config.json")
    if config["model_type"] not in _FAMILIES:
        raise ValueError(f"its architecture is {config['model_type']!r}")
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    config |= rope | {"rope_type": rope.get("rope_type") or rope.get("type") or "default"}
    for key, known in (
        ("rope_type", ("default", "llama3") if config["model_type"] == "llama" else ("default",)),
        ("hidden_act", (None, "silu")),
        ("quantization_config", (None,)),
        ("use_sliding_window", (None, False)),
        ("partial_rotary_factor", (None, 1)),
    ):
        if config.get(key) not in known:
            raise ValueError(f"its {key} is {config[key]!r}")
    heads = config["num_attention_heads"]
    usual = {"head_dim": config["hidden_size"] // heads, "num_key_value_heads": heads, "rope_theta": 1e4}
    return dict(config | {key: config.get(key) or value for key, value in usual.items()})


def _splitter(tokenizer: dict[str, Any]) -> str:
    cutting = tokenizer["pre_tokenizer"] or {"type": None}
    steps = cutting.get("pretokenizers", [cutting])
    found = _SPLITTERS.get(tuple(step.get("pattern", {}).get("Regex", step["type"]) for step in steps))
    if not found or tokenizer["model"]["type"] != "BPE" or steps[-1].get("add_prefix_space"):
        raise ValueError("its tokenizer is of another kind")
    return found


def _template(folder: Path, about: dict[str, Any]) -> str:
    file = folder / "chat_template.jinja"
    template = file.read_text(encoding="utf-8") if file.is_file() else about.get("chat_template")
    if isinstance(template, list):
        template = {each["name"]: each["template"] for each in template}["default"]
    if not template:
        raise ValueError("it has no chat template")
    return str(template)


def _add_vocabulary(writer: Any, checkpoint: Checkpoint) -> None:
    model = checkpoint.tokenizer["model"]
    controls = {token["id"]: token["content"] for token in checkpoint.tokenizer["added_tokens"]}
    tokens = {number: text for text, number in model["vocab"].items()} | controls
    numbers = range(checkpoint.config["vocab_size"])
    kinds = ["CONTROL" if n in controls else "NORMAL" if n in tokens else "UNUSED" for n in numbers]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(checkpoint.splitter)
    writer.add_token_list([tokens.get(n, f"[PAD{n}]") for n in numbers])
    writer.add_token_types([gguf.TokenType[kind] for kind in kinds])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in model["merges"]])
    writer.add_add_bos_token(False)  # The template writes it, where the model wants one.
    writer.add_chat_template(checkpoint.chat_template)


def _stretches(config: dict[str, Any]) -> NDArray[Any]:
    """Llama 3 slows its slowest rotations by a factor, and blends those between."""
    speeds = config["rope_theta"] ** -(np.arange(0, config["head_dim"], 2) / config["head_dim"])
    turns = config["original_max_position_embeddings"] * speeds / (2 * np.pi)
    limits = config["low_freq_factor"], config["high_freq_factor"]
    return np.asarray(1 / np.interp(turns, limits, (1 / config["factor"], 1)), np.float32)


def _add_weights(writer: Any, folder: Path, config: dict[str, Any]) -> None:
    opened: Any = safe_open
    shards: dict[str, Path] = {}
    for shard in sorted(folder.glob("model*.safetensors")):
        with opened(shard, "pt") as weights:
            shards |= {key: shard for key in weights.keys() if "rotary_emb" not in key}  # noqa: SIM118
    if not shards:
        raise ValueError("it has no safetensors weights")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.QWEN3, config["num_hidden_layers"])
    all_fine = parameters_in_config(config) < _ALL_FINE_BELOW
    for key in progress(list(shards), "Converting"):
        if not (name := names.get_name(key, try_suffixes=(".weight", ".bias"))):
            raise ValueError(f"it has weights that a chat model does not, {key!r}")
        part = name.split(".")[-2]
        with opened(shards[key], "pt") as weights:
            tensor = weights.get_tensor(key)
            if part in ("attn_q", "attn_k") and not config["model_type"].startswith("qwen"):
                # For these, llama.cpp rotates neighbouring pairs within a head, and not its two halves.
                tensor = tensor.unflatten(0, (-1, 2, config["head_dim"] // 2)).transpose(1, 2).flatten(0, 2)
            if tensor.ndim == 1 or tensor.shape[-1] % 32:
                writer.add_tensor(name, tensor.float().numpy())
                continue
            kind = gguf.GGMLQuantizationType["Q8_0" if all_fine or part in _FINE else "Q4_0"]
            blocks = [gguf.quantize(rows.float().numpy(), kind) for rows in tensor.split(_ROWS)]
            writer.add_tensor(name, np.concatenate(blocks), raw_dtype=kind)
