"""How to install an optional part. The name `graphwright` on PyPI is another project's."""

import json
import shlex
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit


def install_command(extra: str) -> str:
    """A command that adds one of pyproject.toml's extras to this installation."""
    project, editable = Path(__file__).resolve().parents[1], True
    if not (project / "pyproject.toml").is_file():
        project, editable = _installed_from(), False
    return f"pip install {'-e ' * editable}{shlex.quote(f'{project}[{extra}]')}"


def _installed_from() -> Path:
    """The folder or wheel that pip recorded, while it is there."""
    from urllib.request import url2pathname

    for found in metadata.distributions(name="graphwright"):
        url = urlsplit(json.loads(found.read_text("direct_url.json") or "{}").get("url", ""))
        if url.scheme == "file" and (path := Path(url2pathname(url.path))).exists():
            return path
    return Path("/path/to/graphwright")
