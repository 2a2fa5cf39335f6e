"""Gets a local model as a GGUF file: the user's, its publisher's, or one that is converted once."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from graphwright.graph_tools import hub
from graphwright.graph_tools.drafts import clear_drafts, draft_folder
from graphwright.graph_tools.errors import ModelError
from graphwright.graph_tools.home import home_path
from graphwright.graph_tools.progress import log

DEFAULT_LOCAL = "HuggingFaceTB/SmolLM3-3B"
_PUBLISHED = "ggml-org/SmolLM3-3B-GGUF"
_CONVERTED = "SmolLM3-3B-Q4_0-v1.gguf"

CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
"""The default's own adds a page of settings with today's date, which would cost time and defeat caches."""
NO_THINKING = "<think>\n\n</think>\n"

_PREFERRED = ("q4_k_m", "q4", "q5", "q6", "q8", "")
"""Of a model's GGUF files, the one that is used has the first of these in its name."""
_COMPANIONS = re.compile(r"mmproj|imatrix", re.IGNORECASE)
_PART = re.compile(r"(.*)-\d{5}-of-(\d{5})\.gguf")


def gguf_file(source: str) -> Path:
    """`source` is a GGUF file, a folder or a Hugging Face name."""
    clear_drafts(home_path("models"))
    if file := ready_file(source):
        return file
    if source.lower().endswith(".gguf"):
        raise ModelError(f"There is no model file {source!r}.")
    if source == DEFAULT_LOCAL:
        try:
            if file := _published(_PUBLISHED):
                return file
        except ModelError as error:
            # A passing failure is no reason to download three times as much.
            if not isinstance(error, hub.NotOnHub) and not hub.is_downloaded(source):
                raise
    elif not hub.is_downloaded(source) and (file := _published(source)):
        return file
    return _convert(source)


def ready_file(source: str) -> Path | None:
    """The model's GGUF file, if it needs no download or conversion."""
    with suppress(OSError, RuntimeError):
        path = Path(source).expanduser()
        if source.lower().endswith(".gguf") and not path.is_dir():
            return path if path.is_file() else None
        if (converted := _converted(source)).is_file():
            return converted
        if path.is_dir():
            # Beside safetensors, a GGUF file may be from before the last training.
            return None if any(path.glob("*.safetensors")) else _file_in(path)
        if folder := hub.cached_folder(_PUBLISHED if source == DEFAULT_LOCAL else source):
            return _file_in(folder)
    return None


def parts_of(file: str) -> list[str]:
    """A large model comes in numbered files. llama.cpp is given the first."""
    if not (part := _PART.fullmatch(file)):
        return [file]
    return [f"{part[1]}-{number + 1:05}-of-{part[2]}.gguf" for number in range(int(part[2]))]


def stamps(path: Path) -> list[tuple[str, int, int]]:
    """They change with a file or a folder's files, which training may overwrite."""
    files = [path] if path.is_file() else path.iterdir()
    return sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)


def _chosen(files: Iterable[str]) -> list[str]:
    """The parts of the best GGUF file that is whole, if there is one."""
    names = sorted(
        file for file in files if file.lower().endswith(".gguf") and not _COMPANIONS.search(Path(file).name)
    )
    ranked = (parts_of(name) for word in _PREFERRED for name in names if word in name.lower())
    return next((parts for parts in ranked if set(parts) <= set(names)), [])


def _file_in(folder: Path) -> Path | None:
    parts = _chosen(map(str, [*folder.glob("*"), *folder.glob("*/*")]))
    return Path(parts[0]) if parts else None


def _published(name: str) -> Path | None:
    sizes = hub.list_files(name)
    parts = _chosen(sizes)
    return hub.fetch_files(name, {part: sizes[part] for part in parts}) / parts[0] if parts else None


def _converted(source: str) -> Path:
    if source == DEFAULT_LOCAL:
        return home_path("models") / _CONVERTED
    path = Path(source).expanduser().resolve()
    keys = (path, stamps(path)) if path.is_dir() else (source, None)
    which, version = (hashlib.sha256(ascii(str(key)).encode()).hexdigest()[:12] for key in keys)
    return home_path("models") / f"{path.name[:80]}-{which}-{version}-v1.gguf"


def _convert(source: str) -> Path:
    from graphwright.agents.models.conversion import read_checkpoint, write_gguf

    template = CHAT_TEMPLATE if source == DEFAULT_LOCAL else None
    folder = hub.fetch_model(source, lambda settings: read_checkpoint(settings, source, template))
    checkpoint, out = read_checkpoint(folder, source, template), _converted(source)
    log.info("Converting %s to %s, once. This may take a few minutes.", source, out)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with draft_folder(out.parent) as draft:
            write_gguf(checkpoint, draft / out.name)
            for file in out.parent.iterdir():  # A folder's earlier weights.
                if template is None and file.name.rsplit("-", 2)[0] == out.name.rsplit("-", 2)[0]:
                    file.unlink(missing_ok=True)
            (draft / out.name).replace(out)
    except OSError as error:
        raise ModelError(
            f"Cannot write {out}: {error.strerror}. Set GRAPHWRIGHT_HOME to a folder with room."
        ) from None
    return out
