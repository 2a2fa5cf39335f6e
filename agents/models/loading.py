"""From a `--model` value or a LangChain chat model to a `Model`."""

from __future__ import annotations

import os
from functools import cache as once
from typing import TYPE_CHECKING, Any, TypeAlias

from graphwright.agents.models.base import Model
from graphwright.agents.models.cache import CachedModel
from graphwright.agents.models.files import DEFAULT_LOCAL
from graphwright.agents.models.local import LocalModel
from graphwright.agents.models.shown import ShownModel
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.progress import log

if TYPE_CHECKING:
    from langchain_core.runnables import Runnable

_FORMS = (
    "Use local, local:HF_ID_OR_FOLDER, local:FILE.gguf, none, or PROVIDER:NAME with a provider such as "
    "openai, anthropic, google_genai, ollama, azure_openai or bedrock_converse"
)

ModelSpec: TypeAlias = "str | Runnable[Any, Any] | Model | None"


def resolve_spec(spec: ModelSpec) -> str | Runnable[Any, Any] | Model:
    """The model that was named, or else `GRAPHWRIGHT_MODEL`, or else "local"."""
    if spec is not None:
        return spec.strip() if isinstance(spec, str) else spec
    if named := os.environ.get("GRAPHWRIGHT_MODEL", "").strip():
        return named
    if os.environ.get("OPENAI_API_KEY"):
        _mention_key()
    return "local"


def load_model(spec: ModelSpec, *, cache: bool = False, show_prompts: bool = False) -> Model | None:
    """The model, or None for "none". Local weights are not loaded until they are needed."""
    spec = resolve_spec(spec)
    model = _named(spec) if isinstance(spec, str) else _adapted(spec)
    if model is None:
        return None
    if isinstance(model, ShownModel):
        # Showing stays outermost, so that replies from the cache are shown too.
        model, show_prompts = model.inner, True
    if cache and not isinstance(model, CachedModel):
        model = CachedModel(model)
    return ShownModel(model) if show_prompts else model


@once
def _mention_key() -> None:
    log.info(
        "OPENAI_API_KEY is set, but no model was named, so the local model is used and your data stays here. "
        "To use the key, pass --model openai:NAME or set GRAPHWRIGHT_MODEL=openai:NAME."
    )


def _named(spec: str) -> Model | None:
    kind, _, name = map(str.strip, spec.partition(":"))
    if spec == "none":
        return None
    if spec == "local" or (kind == "local" and name):
        return LocalModel(name or DEFAULT_LOCAL)
    from graphwright.agents.models.failures import without_keys
    from graphwright.agents.models.providers import named

    if kind and name and (model := named(kind, name)):
        return model
    raise InputError(f"Unknown model {without_keys(spec)!r}. {_FORMS}.")


def _adapted(model: object) -> Model:
    if isinstance(model, Model):
        return model
    from graphwright.agents.models.providers import adapted

    if chat := adapted(model):
        return chat
    raise InputError(
        f"A {type(model).__name__} is not a model. {_FORMS}, or a LangChain chat model, "
        "which may be wrapped by bind, with_config or with_retry."
    )
