"""Runs a GGUF model on llama.cpp, in this process."""

from __future__ import annotations

import atexit
import json
import os
import re
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import xllamacpp
from jinja2 import Template
from joblib import cpu_count

from graphwright.agents.models.base import BadReply, JsonSchema, Prompt, Reply, Sampling, Usage
from graphwright.agents.models.failures import ContextOverflow
from graphwright.agents.models.files import CHAT_TEMPLATE, NO_THINKING
from graphwright.agents.models.replies import CUT_OFF, parsed
from graphwright.agents.models.saved_prefixes import SavedPrefixes
from graphwright.agents.models.scoring import scores_by_tokens
from graphwright.agents.models.slots import SLOTS, Slot, Slots
from graphwright.graph_tools.drafts import draft_folder
from graphwright.graph_tools.errors import InputError, ModelError

WINDOW = 8192
_LONGEST_TEMPORARY = 55
"""A socket's path holds 103 bytes on macOS, and its folder and name take 45."""
_PLAIN = {"application/sql": ("```sql\n", "SELECT", [";", "\n```"]), "text/plain": ("", "", ["\n"])}
"""For a reply of one such field: what comes before it, how it begins, and what ends it."""
_NEXT_TOKEN = {"n_probs": 200, "max_tokens": 1, "temperature": 0}
_SPACING = {"whitespace_flexible": False, "key_separator": ": ", "item_separator": ", "}
"""A model that may not write the space that it is used to opens its strings with stray marks."""
_CONTROL = re.compile(r"<(?=[|\uff5c]|/?\w+>)|\[(?=/?[A-Z_]+\])")
"""How the control tokens of every chat format begin."""


class LlamaEngine:
    """`tuned` is off only in benchmarks, for llama.cpp's own settings."""

    def __init__(self, path: Path, name: str, *, default: bool = False, tuned: bool = True) -> None:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise ModelError(f"Cannot load the model {name}: it is not a GGUF file.")
        self._name, self._default = name, default
        settings = _settings(path, tuned)
        self._slots = Slots(WINDOW, SavedPrefixes(path, settings)) if tuned else None
        try:
            self.server: Any = xllamacpp.Server(settings)
        except RuntimeError:
            raise ModelError(
                f"Cannot load the model {name}: the file is damaged, too new for llama.cpp, "
                "or too large for memory."
            ) from None
        atexit.register(delattr, self, "server")

    def write(
        self, prompt: Prompt, schema: JsonSchema, max_tokens: int, sampling: Sampling
    ) -> Reply[dict[str, Any]]:
        draw = {"temperature": sampling.temperature, "top_p": sampling.top_p, "seed": sampling.sample}
        [(field, form), *others] = schema.get("properties", {}).items() or [("", {})]
        if not others and form.get("contentMediaType") in _PLAIN:
            return self._write_plain(prompt, field, form, max_tokens=max_tokens, **draw)
        compact = json.dumps(schema | {"x-guidance": _SPACING})
        grammar = f"%llguidance {{}}\nstart: %json {compact}"
        # The limit is doubled, because the tokens that the grammar forces count against it.
        with self._slot(prompt, 2 * max_tokens) as slot:
            text, choice, usage = self._complete(
                prompt, "", slot, grammar=grammar, max_tokens=2 * max_tokens, **draw
            )
        if choice["finish_reason"] == "length":
            raise BadReply(CUT_OFF, usage)
        return Reply(parsed(text, schema, usage), usage)

    def score(self, prompt: Prompt, options: Sequence[str]) -> Reply[list[float]]:
        """An option counts up to the token that tells it from the others, so one pass often scores all."""
        counts = []
        with self._slot(prompt, max(map(len, options))) as slot:

            def after(start: str) -> dict[bytes, float]:
                forced = {"grammar": _grammar(start), "max_tokens": len(start.encode()) + 1}
                settings = _NEXT_TOKEN | (forced if start and not self._takes_start(prompt) else {})
                _, choice, usage = self._complete(prompt, start, slot, **settings)
                counts.append(usage.input_tokens)
                listed = choice["logprobs"]["content"][-1]["top_logprobs"]
                return {bytes(token["bytes"]): token["logprob"] for token in reversed(listed)}

            scores = scores_by_tokens([" " * prompt.is_open + _defused(each) for each in options], after)
        return Reply(scores, Usage(1, max(counts), 0))

    def _write_plain(
        self, prompt: Prompt, field: str, form: JsonSchema, **options: Any
    ) -> Reply[dict[str, Any]]:
        """As the model learned to write it, and not escaped inside JSON. A query goes in a code block."""
        fence, first, stops = _PLAIN[form["contentMediaType"]]
        start, rest = fence + first, form.get("pattern", "").removeprefix(f"^{first}").removesuffix("$")
        if rest or (start and not self._default):
            options["grammar"] = _grammar("" if self._default else start, rest or r"(.|\n)*")
        with self._slot(prompt, options["max_tokens"]) as slot:
            text, choice, usage = self._complete(prompt, start, slot, stop=stops, n_probs=1, **options)
        written = (first + text.removeprefix(start)).partition("```")[0].strip()
        return Reply({field: written, "logprobs": _logprobs(choice)}, usage)

    @contextmanager
    def _slot(self, prompt: Prompt, written: int) -> Iterator[Slot]:
        """The system part of a prompt comes again with every question."""
        if self._slots is None:
            yield Slot(-1)
            return
        with self._slots.taken(prompt.system, _most_tokens(prompt.system + prompt.user) + written) as slot:
            yield slot

    def _takes_start(self, prompt: Prompt) -> bool:
        """Whether a reply can be begun for the model. All but the default go through their own template."""
        return self._default or prompt.is_open

    def _complete(
        self, prompt: Prompt, start: str, slot: Slot, **options: Any
    ) -> tuple[str, dict[str, Any], Usage]:
        texts = (("system", prompt.system), ("user", prompt.user))
        messages = [{"role": role, "content": _defused(text)} for role, text in texts if text]
        options["id_slot"] = slot.number
        if prompt.is_open:
            text = "\n".join(message["content"] for message in messages)
            reply = self.server.handle_completions({"prompt": text + start, **options})
        elif self._default:
            text = Template(CHAT_TEMPLATE).render(messages=messages, add_generation_prompt=True)
            reply = self.server.handle_completions({"prompt": text + NO_THINKING + start, **options})
        else:
            request = {"messages": messages, "chat_template_kwargs": {"enable_thinking": False}}
            reply = self.server.handle_chat_completions(request | options)
        if "choices" not in reply:
            error = reply.get("error", reply)
            if error.get("type") == "exceed_context_size_error":
                raise ContextOverflow(
                    f"The {prompt.role}'s prompt needs {error['n_prompt_tokens']:,} tokens, "
                    f"but {self._name} is run "
                    f"with a window of {error['n_ctx']:,}. Shorten the input, or use a hosted model."
                )
            raise ModelError(f"The model {self._name} failed: {str(error.get('message'))[:200]}")
        [choice], counts = reply["choices"], reply["usage"]
        slot.tokens = max(slot.tokens, counts["total_tokens"])
        text = choice["text"] if self._takes_start(prompt) else choice["message"]["content"]
        return text, choice, Usage(1, counts["prompt_tokens"], counts["completion_tokens"])


def _grammar(text: str, pattern: str = "") -> str:
    parts = [json.dumps(text, ensure_ascii=False)] * bool(text)
    parts += ["/" + pattern.replace("/", r"\/") + "/"] * bool(pattern)
    return f"%llguidance {{}}\nstart: {' '.join(parts)}"


def _most_tokens(text: str) -> int:
    """With the chat format's own. Outside English words, each byte may be a token."""
    letters = sum(map(len, re.findall(r"[A-Za-z ]+", text)))
    return 100 + letters // 3 + len(text.encode(errors="replace")) - letters


def _logprobs(choice: dict[str, Any]) -> list[float]:
    return [
        round(max(token["logprob"], -50.0), 4) for token in (choice.get("logprobs") or {}).get("content", ())
    ]


def _defused(text: str) -> str:
    """A space of no width inside a control token keeps it text."""
    return _CONTROL.sub("\\g<0>\u200b", text.encode(errors="replace").decode())


def _settings(path: Path, tuned: bool) -> Any:
    settings = xllamacpp.CommonParams()
    settings.model.path = str(path)
    settings.verbosity, settings.n_ctx = -1, WINDOW
    settings.reasoning_format = xllamacpp.common_reasoning_format.COMMON_REASONING_FORMAT_NONE
    settings.force_pure_content_parser = True
    # The library always listens, though it is called directly. Nobody else has the key,
    # or may enter the folder.
    settings.api_keys, settings.ui, settings.endpoint_slots = [secrets.token_hex(32)], False, False
    settings.cors_origins, settings.n_threads_http = "", 1
    if os.name == "posix":
        settings.hostnames = [str(_private_folder() / "llama.sock")]
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = thread_count()
    if tuned:
        # Weights are rearranged for this processor as they load, so a mapped file would be in memory twice.
        settings.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
        settings.warmup, settings.cache_ram_mib, settings.cache_idle_slots = False, 0, False
        settings.n_parallel, settings.kv_unified = SLOTS, True
    return settings


def thread_count() -> int:
    """llama.cpp would count the machine's cores, and crawl in a container that may use few of them."""
    text = os.environ.get("GRAPHWRIGHT_THREADS", "").strip()
    if text and not (text.isdecimal() and 0 < int(text) <= 512):
        raise InputError(f"GRAPHWRIGHT_THREADS must be a whole number from 1 to 512, not {text!r}.")
    return int(text or cpu_count(only_physical_cores=True))


def _private_folder() -> Path:
    """It goes when the process ends or, after a kill, when the next model is loaded."""
    parent = tempfile.gettempdir()
    held = ExitStack()
    atexit.register(held.close)
    folder = held.enter_context(
        draft_folder(Path(parent if len(os.fsencode(parent)) <= _LONGEST_TEMPORARY else "/tmp"))
    )
    folder.chmod(0o700)
    return folder
