"""Folders for files that are not yet whole. A lock tells a live run's from what a killed run left."""

from __future__ import annotations

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

DRAFT = re.compile(r"(\.graphwright-partial-[0-9a-f]{12})(?:\.lock)?")


def draft_path(parent: Path, token: str) -> Path:
    return parent / f".graphwright-partial-{token}"


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """An empty folder in `parent`, from which to rename what is finished. The rest is removed."""
    clear_drafts(parent)
    with ExitStack() as held:
        while True:
            draft = draft_path(parent, secrets.token_hex(6))
            try:
                held.enter_context(_owning(draft))
            except TimeoutError:
                continue  # Another run took the new lock file for a leftover.
            except OSError:
                # Where files cannot be locked, no other run can clear this draft either.
                held.callback(_remove, draft)
            draft.mkdir()
            break
        yield draft


def clear_drafts(parent: Path) -> None:
    """Removes those that no live run holds."""
    with suppress(OSError):
        for name in {found[1] for path in parent.iterdir() if (found := DRAFT.fullmatch(path.name))}:
            with suppress(OSError), _owning(parent / name):
                pass


@contextmanager
def _owning(draft: Path) -> Iterator[None]:
    """Raises TimeoutError if another run owns it. The system frees a lock when its process dies."""
    from filelock import FileLock

    with FileLock(f"{draft}.lock", timeout=0):
        if not Path(f"{draft}.lock").exists():
            raise TimeoutError  # Its last owner removed it meanwhile.
        try:
            yield
        finally:
            _remove(draft)
    _remove(draft)  # Windows cannot delete a lock file while it is held.


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        Path(f"{draft}.lock").unlink()
