"""A model that runs in this process. Its weights load on first use, once for each file."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from graphwright.agents.models.base import GREEDY, JsonSchema, Prompt, Reply, Sampling, Usage
from graphwright.agents.models.files import DEFAULT_LOCAL, gguf_file, stamps
from graphwright.graph_tools.progress import log

if TYPE_CHECKING:
    from graphwright.agents.models.llama import LlamaEngine

T = TypeVar("T")

_engines: dict[Path, LlamaEngine] = {}
_loading = threading.Lock()


class LocalModel:
    def __init__(self, source: str) -> None:
        self.name = f"local:{source}"
        self._source = source
        self._engine: LlamaEngine | None = None

    @property
    def identity(self) -> str:
        try:
            path = Path(self._source).expanduser().resolve()
            return f"local:{path}:{stamps(path)}"
        except (OSError, RuntimeError):
            return self.name

    def load(self) -> None:
        self._loaded()

    def write(
        self, prompt: Prompt, schema: JsonSchema, *, max_tokens: int, sampling: Sampling = GREEDY
    ) -> Reply[dict[str, Any]]:
        engine = self._loaded()
        return self._run(prompt, lambda: engine.write(prompt, schema, max_tokens, sampling))

    def score(self, prompt: Prompt, options: Sequence[str]) -> Reply[list[float]]:
        if not options:
            return Reply([], Usage())
        engine = self._loaded()
        return self._run(prompt, lambda: engine.score(prompt, options), options=list(options))

    def _loaded(self) -> LlamaEngine:
        from graphwright.agents.models.llama import LlamaEngine

        with _loading:
            if self._engine is None:
                path = gguf_file(self._source).absolute()
                if (key := path.resolve()) not in _engines:
                    log.info("Loading %s.", self._source)
                    _engines[key] = LlamaEngine(path, self._source, default=self._source == DEFAULT_LOCAL)
                self._engine = _engines[key]
            return self._engine

    def _run(self, prompt: Prompt, call: Callable[[], Reply[T]], **details: Any) -> Reply[T]:
        from graphwright.agents.models.local_chat import LocalChat

        return LocalChat(model=self.name, call=call, cache=False).reply_to(prompt, **details)
