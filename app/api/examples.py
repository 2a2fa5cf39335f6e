"""Where the example graphs are."""

from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"
