"""Writes a SmolLM checkpoint as a quantised GGUF file, for llama.cpp."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from graphwright.graph_tools.progress import progress

_SPLITTERS = {"llama": "smollm", "smollm3": "smaug-bpe"}
"""llama.cpp's name for the way each family cuts text into words."""
_FINE = ("token_embd", "output", "attn_k", "attn_v")
"""These keep eight bits: they are small, or suffer most from four."""
_ROWS = 8192


def write_gguf(folder: Path, out: Path, chat_template: str) -> None:
    """One tensor is in memory at a time."""
    config = json.loads((folder / "config.json").read_bytes())
    writer: Any = gguf.GGUFWriter(out, config["model_type"], use_temp_file=True)
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    _describe(writer, config)
    _add_vocabulary(writer, config, json.loads((folder / "tokenizer.json").read_bytes()))
    writer.add_chat_template(chat_template)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    shards: dict[str, Path] = {}
    for shard in sorted(folder.glob("model*.safetensors")):
        with _opened(shard) as weights:
            shards |= dict.fromkeys(weights.keys(), shard)
    for key in progress(list(shards), "Converting"):
        name = str(names.get_name(key, try_suffixes=(".weight",)))
        with _opened(shards[key]) as weights:
            tensor = weights.get_tensor(key)
            if tensor.ndim == 1:
                writer.add_tensor(name, tensor.float().numpy())
                continue
            if count := heads.get(key.split(".")[-2]):
                # llama.cpp rotates neighbouring pairs within a head, and transformers its two halves.
                tensor = tensor.unflatten(0, (count, 2, -1)).transpose(1, 2).flatten(0, 2)
            kind = gguf.GGMLQuantizationType["Q8_0" if name.split(".")[-2] in _FINE else "Q4_0"]
            writer.add_tensor(name, _quantised(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _opened(shard: Path) -> Any:
    opener: Any = safe_open
    return opener(shard, "pt")


def _quantised(tensor: Any, kind: gguf.GGMLQuantizationType) -> NDArray[Any]:
    return np.concatenate([gguf.quantize(rows.float().numpy(), kind) for rows in tensor.split(_ROWS)])


def _describe(writer: Any, config: dict[str, Any]) -> None:
    for setting, key in (
        ("block_count", "num_hidden_layers"),
        ("context_length", "max_position_embeddings"),
        ("embedding_length", "hidden_size"),
        ("feed_forward_length", "intermediate_size"),
        ("head_count", "num_attention_heads"),
        ("head_count_kv", "num_key_value_heads"),
        ("layer_norm_rms_eps", "rms_norm_eps"),
        ("rope_freq_base", "rope_theta"),
        ("vocab_size", "vocab_size"),
        ("bos_token_id", "bos_token_id"),
        ("eos_token_id", "eos_token_id"),
    ):
        getattr(writer, f"add_{setting}")(config[key])


def _add_vocabulary(writer: Any, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    controls = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    tokens = {number: text for text, number in tokenizer["model"]["vocab"].items()} | controls
    numbers = range(len(tokens))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_SPLITTERS[config["model_type"]])
    writer.add_token_list([tokens[n] for n in numbers])
    writer.add_token_types([gguf.TokenType["CONTROL" if n in controls else "NORMAL"] for n in numbers])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_add_bos_token(False)
