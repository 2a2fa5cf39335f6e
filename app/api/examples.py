"""Where the example graphs are."""

from pathlib import Path

from graphwright.graph_tools.errors import InputError

EXAMPLES = Path(__file__).parent.parent / "examples"


def example(name: str) -> Path:
    """An example's folder: "space" or "island" (questions), "tickets" (labels) or "village" (spreads)."""
    names = sorted(path.name for path in EXAMPLES.iterdir() if path.is_dir())
    if name not in names:
        raise InputError(f"There is no example {name!r}. Choose from {', '.join(names)}.")
    return EXAMPLES / name
