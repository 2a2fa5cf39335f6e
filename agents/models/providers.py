"""Hosted models: from `provider:name`, or from the user's own LangChain object."""

from __future__ import annotations

import math
import os
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.config import merge_configs
from langchain_core.runnables.retry import RunnableRetry
from pydantic import SecretStr, ValidationError

from graphwright.agents.models.chat import Binding, ChatModel
from graphwright.agents.models.failures import without_keys
from graphwright.agents.models.ollama import OllamaModel
from graphwright.agents.models.retries import RETRIES
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.extras import install_command

_DEFAULT_TIMEOUT = 300
_EXTRAS = {"anthropic": "anthropic", "google_genai": "google", "ollama": "ollama", "bedrock_converse": "aws"}


def named(provider: str, name: str) -> ChatModel | None:
    """None if LangChain knows no such provider."""
    from langchain.chat_models import init_chat_model

    spec, settings = f"{provider}:{name}", _settings(provider, name)
    try:
        chat = init_chat_model(name, model_provider=provider, **settings)
    except ImportError as error:
        advice = f"Run: {install_command(_EXTRAS[provider])}" if provider in _EXTRAS else error
        raise InputError(f"The model {spec} needs its provider's package. {advice}") from None
    except Exception as error:  # Each client has its own for a missing key or address.
        if "Unsupported provider" in str(error):
            return None
        cause = (
            error.errors()[0]["msg"].removeprefix("Value error, ")
            if isinstance(error, ValidationError)
            else error
        )
        said = " ".join(without_keys(f"The model {spec} is not set up: {cause}").split()).rstrip(".")
        raise InputError(f"{said}. Variables go in the environment or in .env.") from None
    # From Gemini 3 on, the client sets no temperature, since those models loop at a low one.
    untouched = provider == "google_genai" and getattr(chat, "temperature", None) is None
    return _model_for(chat, Binding(retries=RETRIES, name=spec, own_temperature=untouched))


def adapted(model: object) -> ChatModel | None:
    """None unless it is a chat model, bare or inside `bind`, `with_config` and `with_retry`."""
    binding = Binding()
    while isinstance(model, RunnableBindingBase):
        retries = model.max_attempt_number - 1 if isinstance(model, RunnableRetry) else binding.retries
        config = merge_configs(model.config, binding.config) if model.config else binding.config
        binding = replace(
            binding, arguments={**model.kwargs, **binding.arguments}, config=config, retries=retries
        )
        model = model.bound
    return _model_for(model, binding) if isinstance(model, BaseChatModel) else None


def timeout() -> float:
    text = os.environ.get("GRAPHWRIGHT_MODEL_TIMEOUT", "").strip()
    try:
        seconds = float(text or _DEFAULT_TIMEOUT)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise InputError(f"GRAPHWRIGHT_MODEL_TIMEOUT must be a positive number of seconds, not {text!r}.")
    return seconds


def _model_for(chat: BaseChatModel, binding: Binding) -> ChatModel:
    # By name, so that nobody waits for another provider's client to import.
    kinds = {kind.__name__ for kind in type(chat).__mro__}
    if "BaseChatOpenAI" in kinds:
        from graphwright.agents.models.openai_chat import OpenAIModel

        return OpenAIModel(chat, binding, timeout())
    return (OllamaModel if "ChatOllama" in kinds else ChatModel)(chat, binding)


def _settings(provider: str, name: str) -> dict[str, Any]:
    """A timeout, and one try for each request."""
    if provider == "openai":
        return {"timeout": timeout(), **_openai_address(name)}
    if provider == "ollama":
        return {"client_kwargs": {"timeout": timeout()}}
    if provider == "azure_openai":
        return {"timeout": timeout(), "azure_deployment": name}
    # Google's client counts tries, and the others retries. Amazon's takes whole seconds.
    return {"timeout": math.ceil(timeout()), "max_retries": int(provider.startswith("google"))}


def _openai_address(name: str) -> dict[str, Any]:
    url = os.environ.get("OPENAI_BASE_URL", "").strip()
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not url and not key:
        raise InputError(
            f"The model openai:{name} needs OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible server. "
            "Set one in the environment or in .env."
        )
    if url and not _is_http(url):
        raise InputError("OPENAI_BASE_URL must be an http or https URL, such as http://localhost:8000/v1.")
    if not (key.isascii() and key.isprintable()):
        raise InputError("OPENAI_API_KEY holds characters that a key cannot have. Copy it again.")
    # Spelled out, because the client takes a blank variable for a URL.
    url = url or os.environ.get("OPENAI_API_BASE") or "https://api.openai.com/v1"
    return {"base_url": url, "api_key": SecretStr(key or "no-key-was-set")}


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
