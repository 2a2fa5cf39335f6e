"""Finds a pretrained model's files, and downloads them once. Only data is fetched: no code, no pickles."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Iterable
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


def fetch_model(name_or_folder: str) -> Path:
    """A local folder that holds the model. The network is used only if the model is not here yet."""
    if folder := _local_folder(name_or_folder):
        return folder
    if not _HUB_NAME.fullmatch(name_or_folder):
        raise ModelError(
            f"The model {name_or_folder!r} is neither a folder nor a Hugging Face name such as OWNER/MODEL."
        )
    try:
        return _download(name_or_folder)
    except ModelError:
        raise
    except Exception as error:  # The client lets its HTTP library's errors through as well as its own.
        raise ModelError(f"Cannot download {name_or_folder}: {_remedy(error, name_or_folder)}") from None


def fetch_file(name: str, file: str) -> Path:
    """One file of a model on the hub. The network is used only if it is not here yet."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    if isinstance(known := try_to_load_from_cache(name, file), str):
        return Path(known)
    try:
        _announce(name, get_hf_file_metadata(hf_hub_url(name, file), timeout=20).size or 0)
        return Path(hf_hub_download(name, file, tqdm_class=_bar_class()))
    except Exception as error:  # As in `fetch_model`.
        raise ModelError(f"Cannot download {name}: {_remedy(error, name)}") from None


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
    """The main weights come last, so that an interrupted download never looks complete."""
    needed = []
    for path in map(PurePosixPath, files):
        placed = len(path.parts) == 1 or _MODULE_FOLDER.fullmatch(str(path.parent))
        wanted = path.name in _VOCABULARIES or _SETTINGS.fullmatch(path.name) or _WEIGHTS.fullmatch(path.name)
        if placed and wanted:
            needed.append(str(path))
    return sorted(needed, key=lambda file: (bool(_WEIGHTS.fullmatch(file)), file))


def _download(name: str) -> Path:
    from huggingface_hub import HfApi, hf_hub_download
    from huggingface_hub.hf_api import RepoFile

    listing = HfApi().list_repo_tree(name, recursive=True)
    sizes = {entry.path: entry.size for entry in listing if isinstance(entry, RepoFile)}
    files = _needed_files(sizes)
    if not any(map(_WEIGHTS.fullmatch, files)):
        raise ModelError(
            f"{name} has no safetensors weights, and other formats are not loaded. Choose a model that has "
            "them, or serve this one and use openai:NAME with OPENAI_BASE_URL."
        )
    _announce(name, sum(sizes[file] for file in files))
    paths = [hf_hub_download(name, file, tqdm_class=_bar_class()) for file in files]
    return Path(paths[-1]).parent


def _announce(name: str, size: int) -> None:
    from huggingface_hub import constants

    amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"
    log.info("Downloading %s (%s) from Hugging Face to %s, once.", name, amount, constants.HF_HUB_CACHE)


def _bar_class() -> Any:
    """A bar that follows our logger, not the switch that `quiet_libraries` turns off."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            options.update(disable=None if log.isEnabledFor(logging.INFO) else True, delay=1, leave=False)
            super().__init__(*args, **options)

    return Bar


def _remedy(error: Exception, name: str) -> str:
    from huggingface_hub import errors

    patterns = " ".join(f'--include "*.{kind}"' for kind in ("json", "txt", "jinja", "model", "safetensors"))
    elsewhere = (
        f"run this where there is a connection, and copy its HF_HOME here: hf download {name} {patterns}"
    )
    if isinstance(error, errors.GatedRepoError):
        return "it is gated. Accept its terms on Hugging Face, then set HF_TOKEN."
    if isinstance(error, errors.OfflineModeIsEnabled):
        return f"HF_HUB_OFFLINE is set. Unset it, or {elsewhere}"
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
        return "there is no such folder or public model. Check the name, or set HF_TOKEN for a private model."
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
        return f"{error.strerror}. Set HF_HOME to a folder that you can write to and that has room."
    cause = f"HTTP {status}" if status else type(error).__name__
    return f"Hugging Face cannot be reached ({cause}). Try again, or {elsewhere}"
