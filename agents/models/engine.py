"""Runs a transformers model: writing under a JSON grammar, and scoring options.

On a CPU a pass over a few tokens costs about as much as a pass over one, so both jobs save passes.
"""

from __future__ import annotations

import hashlib
import inspect
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import llguidance
import llguidance.hf
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache, DynamicLayer

from graphwright.agents.models.base import BadReply, JsonSchema, Prompt, Reply, Sampling, Usage
from graphwright.agents.models.failures import ContextOverflow
from graphwright.agents.models.prefixes import PrefixCache
from graphwright.agents.models.replies import CUT_OFF, parsed
from graphwright.agents.models.tokens import ChatTokens
from graphwright.graph_tools.errors import ModelError
from graphwright.graph_tools.hub import quiet_libraries

_OPTION_TOKENS_PER_PASS = 512
"""Bounds the logits in memory, which are a whole vocabulary for each token."""


def load_engine(folder: Path, name: str, dtype: torch.dtype | None = None) -> Engine:
    quiet_libraries()
    device, best_dtype = _hardware()
    safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    try:
        if not (folder / "config.json").is_file():
            raise ValueError("the folder has no config.json")
        tokenizer = AutoTokenizer.from_pretrained(folder, **safely)
        tokens = ChatTokens(tokenizer)
        network: Any = AutoModelForCausalLM.from_pretrained(
            folder, dtype=dtype or best_dtype, use_safetensors=True, **safely
        )
        return Engine(name, network.to(device).eval(), tokenizer, tokens)
    except torch.OutOfMemoryError:
        raise ModelError(
            f'{name} does not fit on the GPU. Choose a smaller model, or set CUDA_VISIBLE_DEVICES="".'
        ) from None
    except Exception as error:  # Each file has its own parser, with its own exceptions.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ModelError(
            f"Cannot load the model {name}: {cause}. It must be a transformers chat model with "
            "safetensors weights and no custom code."
        ) from error


def _hardware() -> tuple[str, torch.dtype]:
    """bfloat16 only where it is native: emulated, it is slower than float32."""
    if torch.cuda.is_available():
        return "cuda", torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float32
    if torch.backends.mps.is_available():
        return "mps", torch.bfloat16 if torch.backends.mps.is_macos_or_newer(14, 0) else torch.float32
    if hasattr(torch.cpu, "get_capabilities"):
        native = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16", "bf16"))
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return "cpu", torch.bfloat16 if native else torch.float32


class Engine:
    def __init__(self, name: str, network: Any, tokenizer: Any, tokens: ChatTokens) -> None:
        self._name = name
        self._network = network
        self._tokenizer = tokenizer
        self._tokens = tokens
        self._lock = threading.Lock()
        self._prefixes = PrefixCache()
        config = network.config.get_text_config()
        self._vocabulary_size: int = config.vocab_size
        self._window: int = getattr(config, "max_position_embeddings", None) or tokenizer.model_max_length
        # Sliding windows, recurrent layers and ALiBi allow neither cutting a cache nor packing options.
        self._plain_attention = (
            all(type(layer) is DynamicLayer for layer in DynamicCache(config=network.config).layers)
            and "position_ids" in inspect.signature(network.forward).parameters
            and not getattr(config, "alibi", False)
        )

    def write(
        self, prompt: Prompt, schema: JsonSchema, max_tokens: int, sampling: Sampling
    ) -> Reply[dict[str, Any]]:
        """`max_tokens` limits the tokens that the model chooses, not those that the grammar forces."""
        with self._lock, torch.inference_mode():
            context = self._tokens.prompt(prompt)
            self._check_fits(prompt, len(context) + 1)
            matcher = self._matcher(schema)
            seed = hashlib.sha256(repr((context, sampling.sample)).encode()).digest()
            generator = torch.Generator().manual_seed(int.from_bytes(seed[:7]))
            cache = self._resume(context)
            read = cache.get_seq_length()
            written: list[int] = []
            for chosen in range(max_tokens + 1):
                forced = matcher.compute_ff_tokens()
                matcher.consume_tokens(forced)
                written += forced
                if matcher.is_stopped() or chosen == max_tokens or len(context + written) >= self._window:
                    break
                logits = self._forward((context + written)[read:], cache, 1)[0].cpu()
                read = len(context + written)
                if chosen == 0:
                    self._keep(prompt, context, cache)
                allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
                logits = logits.masked_fill(allowed[: len(logits)] == 0, -torch.inf)
                written.append(_pick(logits, sampling, generator))
                matcher.consume_token(written[-1])
            self._check_grammar(matcher)
            usage = Usage(1, len(context), len(written))
            if not matcher.is_accepting():
                raise BadReply(CUT_OFF, usage)
            text = self._grammar_tokenizer.decode_str(written)
            return Reply(parsed(text, schema, usage), usage)

    def score(self, prompt: Prompt, options: Sequence[str]) -> Reply[list[float]]:
        with self._lock, torch.inference_mode():
            context = self._tokens.prompt(prompt)
            replies = [self._tokens.reply(option) for option in options]
            self._check_fits(prompt, len(context) + max(map(len, replies)))
            if self._plain_attention:
                scores = [s for group in _groups(replies) for s in self._score_packed(prompt, context, group)]
            else:
                scores = [self._score_alone(context, reply) for reply in replies]
            return Reply(scores, Usage(1, len(context) + sum(map(len, replies)), 0))

    def _score_packed(self, prompt: Prompt, context: list[int], replies: list[list[int]]) -> list[float]:
        """One pass over the unread prompt and a trie of the replies, where tokens see only ancestors."""
        cache = self._resume(context)
        read, root = cache.get_seq_length(), len(context) - 1
        tokens, positions = list(context), list(range(len(context)))
        children: dict[tuple[int, int], int] = {}
        paths = []
        for reply in replies:
            path = [root]
            for token in reply[:-1]:
                if (path[-1], token) not in children:
                    children[path[-1], token] = len(tokens)
                    tokens.append(token)
                    positions.append(root + len(path))
                path.append(children[path[-1], token])
            paths.append(torch.tensor(path))

        visible = torch.ones(len(tokens) - read, len(tokens), dtype=torch.bool).tril(read)
        visible[:, root + 1 :] = False
        for (parent, _), child in children.items():
            visible[child - read] = visible[parent - read]
            visible[child - read, child] = True
        dtype, device = self._network.dtype, self._network.device
        mask = torch.zeros(visible.shape, dtype=dtype).masked_fill(~visible, torch.finfo(dtype).min)
        logprobs = self._forward(
            tokens[read:],
            cache,
            len(tokens) - root,
            attention_mask=mask[None, None].to(device),
            position_ids=torch.tensor([positions[read:]], device=device),
        ).log_softmax(-1)
        self._keep(prompt, context, cache)
        return [float(logprobs[p - root, reply].sum()) for p, reply in zip(paths, replies, strict=True)]

    def _score_alone(self, context: list[int], reply: list[int]) -> float:
        logprobs = self._forward(context + reply[:-1], self._resume(context), len(reply)).log_softmax(-1)
        return float(logprobs[torch.arange(len(reply)), reply].sum())

    def _forward(self, tokens: list[int], cache: DynamicCache, last: int, **inputs: Any) -> torch.Tensor:
        """The logits after each of the last tokens. The cache grows in place."""
        ids = torch.tensor([tokens], device=self._network.device)
        output = self._network(input_ids=ids, cache=cache, use_cache=True, logits_to_keep=last, **inputs)
        logits: torch.Tensor = output.logits[0, -last:].float()
        return logits

    def _resume(self, context: list[int]) -> DynamicCache:
        cache = self._prefixes.longest(context)
        return DynamicCache(config=self._network.config) if cache is None else cache

    def _keep(self, prompt: Prompt, context: list[int], cache: DynamicCache) -> None:
        if self._plain_attention:
            self._prefixes.keep((prompt.role, prompt.system), context, cache)

    def _check_fits(self, prompt: Prompt, length: int) -> None:
        if length > self._window:
            raise ContextOverflow(
                f"The {prompt.role}'s prompt needs {length:,} tokens, but the context window of {self._name} "
                f"holds {self._window:,}. Shorten the input, or use a model with a larger window."
            )

    @cached_property
    def _grammar_tokenizer(self) -> llguidance.LLTokenizer:
        size = max(self._vocabulary_size, len(self._tokenizer))
        return llguidance.hf.from_tokenizer(self._tokenizer, size, self._tokens.end_of_turn)

    def _matcher(self, schema: JsonSchema) -> llguidance.LLMatcher:
        grammar = llguidance.LLMatcher.grammar_from_json_schema(schema, {"whitespace_flexible": False})
        matcher = llguidance.LLMatcher(self._grammar_tokenizer, grammar, log_level=0)
        self._check_grammar(matcher)
        return matcher

    def _check_grammar(self, matcher: llguidance.LLMatcher) -> None:
        if matcher.is_error():
            cause = matcher.get_error().partition("\n")[0]
            raise ModelError(f"{self._name} cannot be held to the reply's schema: {cause}")


def _pick(logits: torch.Tensor, sampling: Sampling, generator: torch.Generator) -> int:
    if sampling.temperature <= 0:
        return int(logits.argmax())
    chances, tokens = (logits / sampling.temperature).softmax(-1).sort(descending=True)
    chances[1:][chances.cumsum(0)[:-1] >= sampling.top_p] = 0
    return int(tokens[torch.multinomial(chances, 1, generator=generator)])


def _groups(replies: list[list[int]]) -> Iterator[list[list[int]]]:
    group: list[list[int]] = []
    for reply in replies:
        if group and sum(map(len, group)) + len(reply) > _OPTION_TOKENS_PER_PASS:
            yield group
            group = []
        group.append(reply)
    yield group
