"""A model that runs in this process. Its weights load on first use, once for each name."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from graphwright.agents.models.base import GREEDY, JsonSchema, Prompt, Reply, Sampling, Usage
from graphwright.agents.models.default_file import DEFAULT_LOCAL, default_file
from graphwright.graph_tools.errors import ModelError
from graphwright.graph_tools.hub import fetch_model
from graphwright.graph_tools.progress import log

if TYPE_CHECKING:
    from graphwright.agents.models.engine import Engine
    from graphwright.agents.models.llama import LlamaEngine

T = TypeVar("T")

AnyEngine: TypeAlias = "Engine | LlamaEngine"

_engines: dict[Path, AnyEngine] = {}
_loading = threading.Lock()


def _engine_for(source: str) -> AnyEngine:
    """llama.cpp runs the default and GGUF files, and transformers all others."""
    default = source == DEFAULT_LOCAL
    if source.lower().endswith(".gguf") and not Path(source).expanduser().is_file():
        raise ModelError(f"There is no model file {source!r}.")
    gguf = (
        Path(source).expanduser() if source.lower().endswith(".gguf") else default_file() if default else None
    )
    path = (gguf or fetch_model(source)).resolve()
    if path not in _engines:
        log.info("Loading %s.", source)
        if gguf:
            from graphwright.agents.models.llama import LlamaEngine

            _engines[path] = LlamaEngine(path, source, default=default)
        else:
            from graphwright.agents.models.engine import load_engine

            _engines[path] = load_engine(path, source)
    return _engines[path]


class LocalModel:
    def __init__(self, name_or_folder: str) -> None:
        self.name = f"local:{name_or_folder}"
        self._source = name_or_folder
        self._engine: AnyEngine | None = None

    @property
    def identity(self) -> str:
        """For a folder this changes with its files, since training may overwrite them."""
        try:
            folder = Path(self._source).expanduser().resolve()
            parts = [folder] if folder.is_file() else folder.iterdir()
            files = sorted((f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in parts)
        except (OSError, RuntimeError):
            return self.name
        return f"local:{folder}:{files}"

    def load(self) -> None:
        self._loaded()

    def write(
        self, prompt: Prompt, schema: JsonSchema, *, max_tokens: int, sampling: Sampling = GREEDY
    ) -> Reply[dict[str, Any]]:
        return self._run(prompt, {}, lambda engine: engine.write(prompt, schema, max_tokens, sampling))

    def score(self, prompt: Prompt, options: Sequence[str]) -> Reply[list[float]]:
        if not options:
            return Reply([], Usage())
        return self._run(prompt, {"options": list(options)}, lambda engine: engine.score(prompt, options))

    def _loaded(self) -> AnyEngine:
        with _loading:
            if self._engine is None:
                self._engine = _engine_for(self._source)
            return self._engine

    def _run(
        self, prompt: Prompt, details: dict[str, Any], call: Callable[[AnyEngine], Reply[T]]
    ) -> Reply[T]:
        """Make the call, and report it to LangChain's callbacks as a chat model would."""
        from langchain_core.messages import AIMessage
        from langchain_core.outputs import ChatGeneration, LLMResult
        from langchain_core.runnables.config import ensure_config, get_callback_manager_for_config

        from graphwright.agents.models.chat import messages_for, traced_as

        engine = self._loaded()
        (run,) = get_callback_manager_for_config(ensure_config()).on_chat_model_start(
            {"name": self.name},
            [messages_for(prompt)],
            name=traced_as(prompt)["run_name"],
            invocation_params={"model": self.name, **details},
        )
        try:
            reply = call(engine)
        except BaseException as error:
            run.on_llm_error(error)
            if isinstance(error, RuntimeError | MemoryError):  # How torch says that memory ran out.
                raise ModelError(f"The model {self.name} failed: {error}") from error
            raise
        read, written = reply.usage.input_tokens, reply.usage.output_tokens
        message = AIMessage(
            json.dumps(reply.value, ensure_ascii=False),
            usage_metadata={"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
            response_metadata={"model_name": self.name},
        )
        run.on_llm_end(LLMResult(generations=[[ChatGeneration(message=message)]]))
        return reply
