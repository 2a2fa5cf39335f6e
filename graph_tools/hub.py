"""Finds a pretrained model's files, and downloads them once. Only data is fetched: no code, no pickles."""

from __future__ import annotations

import glob
import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from graphwright.graph_tools.errors import ModelError
from graphwright.graph_tools.progress import log

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_VOCABULARIES = ("tokenizer.json", "tokenizer.model", "spiece.model", "vocab.json", "vocab.txt")
_SETTINGS = re.compile(
    r"(\w*config\w*|modules|added_tokens|special_tokens_map|chat_template)\.json"
    r"|chat_template\.jinja|merges\.txt|sentencepiece\.bpe\.model|model\.safetensors\.index\.json"
)
_WEIGHTS = re.compile(r"model(\.safetensors)?(-\d+-of-\d+)?\.safetensors")
_MODULE_FOLDER = re.compile(r"\d+_\w+")
_ABSENT = (401, 403, 404)
"""The hub answers 401 for a name that it does not know, and a mirror may answer 403."""


class NotOnHub(ModelError):
    """The hub said that it does not serve this, so asking again will not help."""


def fetch_model(name_or_folder: str, check: Callable[[Path], object] = lambda folder: None) -> Path:
    """A local folder that holds the model. The network is used only if the model is not here yet.

    `check` sees a download's settings, and may raise before its weights are fetched.
    """
    if folder := _local_folder(name_or_folder):
        return folder
    sizes = list_files(name_or_folder)
    files = _needed_files(sizes)
    weights = [file for file in files if file.endswith(".safetensors")]
    if "config.json" not in files or not any(map(_WEIGHTS.fullmatch, weights)):
        raise ModelError(
            f"{name_or_folder} has no safetensors weights with a config.json, and other formats are not "
            "loaded. Choose a model that has them, or serve this one and use openai:NAME."
        )
    # The weights come last, so that an interrupted download never looks complete.
    check(_download(name_or_folder, [file for file in files if file not in weights]))
    return fetch_files(name_or_folder, {file: sizes[file] for file in weights})


def list_files(name: str) -> dict[str, int]:
    """The size of each file that the hub has for a model."""
    from huggingface_hub import HfApi
    from huggingface_hub.hf_api import RepoFile

    if not _HUB_NAME.fullmatch(name):
        raise ModelError(
            f"The model {name!r} is neither a folder nor a Hugging Face name such as OWNER/MODEL."
        )
    with _explained(name):
        listing = HfApi().list_repo_tree(name, recursive=True)
        return {entry.path: entry.size for entry in listing if isinstance(entry, RepoFile)}


def fetch_files(name: str, sizes: dict[str, int]) -> Path:
    """Announces the download of these files, and returns their folder."""
    from huggingface_hub import constants

    size = sum(sizes.values())
    amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"
    log.info("Downloading %s (%s) from Hugging Face to %s, once.", name, amount, constants.HF_HUB_CACHE)
    return _download(name, list(sizes))


def cached_folder(name: str) -> Path | None:
    """Whatever has been downloaded of a model."""
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        return Path(snapshot_download(name, local_files_only=True, allow_patterns=[]))
    return None


def is_downloaded(name: str) -> bool:
    """Whether `fetch_model` would return without using the network."""
    return _local_folder(name) is not None


def quiet_libraries() -> None:
    """Silence the loading bars and advice of the model libraries. Their errors still show."""
    from transformers.utils import logging as transformers_logging

    settings: Any = transformers_logging
    settings.set_verbosity_error()
    settings.disable_progress_bar()
    for library in ("huggingface_hub", "sentence_transformers"):
        logging.getLogger(library).setLevel(logging.ERROR)


def _local_folder(name: str) -> Path | None:
    try:
        if name and (folder := Path(name).expanduser()).is_dir():
            return folder
        from huggingface_hub import try_to_load_from_cache

        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and _is_complete(Path(config).parent):
            return Path(config).parent
    except (OSError, RuntimeError, ValueError, KeyError):
        pass  # An impossible name or a damaged entry: the download explains or mends it.
    return None


def _is_complete(folder: Path) -> bool:
    needed = ["model.safetensors"]
    if (index := folder / "model.safetensors.index.json").is_file():
        needed = list(json.loads(index.read_bytes())["weight_map"].values())
    if (modules := folder / "modules.json").is_file():
        # Normalize has no settings, so its folder is not in the repository.
        parts = [part for part in json.loads(modules.read_bytes()) if "Normalize" not in part["type"]]
        needed += [str(Path(part["path"], "config.json")) for part in parts]
    return all((folder / file).is_file() for file in needed) and any(
        (folder / file).is_file() for file in _VOCABULARIES
    )


def _needed_files(files: Iterable[str]) -> list[str]:
    needed = []
    for path in map(PurePosixPath, files):
        placed = len(path.parts) == 1 or _MODULE_FOLDER.fullmatch(str(path.parent))
        wanted = path.name in _VOCABULARIES or _SETTINGS.fullmatch(path.name) or _WEIGHTS.fullmatch(path.name)
        if placed and wanted:
            needed.append(str(path))
    return needed


def _download(name: str, files: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    with _explained(name):
        patterns = list(map(glob.escape, files))
        return Path(snapshot_download(name, allow_patterns=patterns, tqdm_class=_bar_class()))


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The client lets its HTTP library's errors through as well as its own.
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        status = getattr(response, "status_code", None)
        kind = NotOnHub if status in _ABSENT else ModelError
        raise kind(f"Cannot download {name}: {_remedy(error, status, name)}") from None


def _bar_class() -> Any:
    """A bar that follows our logger, not the switch that `quiet_libraries` turns off."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            options.update(disable=None if log.isEnabledFor(logging.INFO) else True, delay=1, leave=False)
            super().__init__(*args, **options)

    return Bar


def _remedy(error: Exception, status: int | None, name: str) -> str:
    from huggingface_hub import errors

    endings = (".json", ".txt", ".jinja", ".model", ".safetensors", "Q4_K_M.gguf")
    patterns = " ".join(f'--include "*{ending}"' for ending in endings)
    elsewhere = (
        f"run this where there is a connection, and copy its HF_HOME here: hf download {name} {patterns}"
    )
    if isinstance(error, errors.GatedRepoError):
        return "it is gated. Accept its terms on Hugging Face, then set HF_TOKEN."
    if isinstance(error, errors.OfflineModeIsEnabled):
        return f"HF_HUB_OFFLINE is set. Unset it, or {elsewhere}"
    if status in _ABSENT or isinstance(error, errors.HFValidationError):
        return "there is no such folder or public model. Check the name, or set HF_TOKEN for a private model."
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
        return f"{error.strerror}. Set HF_HOME to a folder that you can write to and that has room."
    cause = f"HTTP {status}" if status else type(error).__name__
    return f"Hugging Face cannot be reached ({cause}). Try again, or {elsewhere}"
