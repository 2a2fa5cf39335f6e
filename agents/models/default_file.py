"""Gets the default local model as a GGUF file, once."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from graphwright.graph_tools.drafts import clear_drafts, draft_folder
from graphwright.graph_tools.errors import ModelError
from graphwright.graph_tools.home import home_folder
from graphwright.graph_tools.hub import fetch_file, fetch_model
from graphwright.graph_tools.progress import log

DEFAULT_LOCAL = "HuggingFaceTB/SmolLM3-3B"
_PUBLISHED = ("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf")
_CONVERTED = "SmolLM3-3B-Q4_0-v1.gguf"

CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
"""The model's own adds a page of settings with today's date, which would cost time and defeat caches."""
NO_THINKING = "<think>\n\n</think>\n"


def default_file() -> Path:
    """The published file where the hub serves it, and otherwise one converted from the safetensors."""
    converted = home_folder() / "models" / _CONVERTED
    clear_drafts(converted.parent)
    for part in converted.parent.glob(f"{converted.stem}.*.part"):  # As release 0.2.0 named its drafts.
        with suppress(OSError):
            part.unlink()
    if converted.is_file():
        return converted
    with suppress(ModelError):
        return fetch_file(*_PUBLISHED)
    folder = fetch_model(DEFAULT_LOCAL)
    log.info("Converting %s to %s (1.9 GB), once. This takes a minute or two.", DEFAULT_LOCAL, converted)
    from graphwright.agents.models.conversion import write_gguf

    try:
        converted.parent.mkdir(parents=True, exist_ok=True)
        with draft_folder(converted.parent) as draft:
            write_gguf(folder, draft / _CONVERTED, CHAT_TEMPLATE)
            (draft / _CONVERTED).replace(converted)
    except OSError as error:
        raise ModelError(
            f"Cannot write {converted}: {error.strerror}. Set GRAPHWRIGHT_HOME to a folder with room."
        ) from None
    return converted
