"""FlowGPT's box plots: each measure over the test rows, for pure and mixed gaps in both directions."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from graphwright.evaluation.flow import OURS, Result
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMATS = (".png", ".svg", ".pdf")
_RATIOS = {"precision": "Precision", "recall": "Recall", "f1": "F1", "change_f1": "F1 on nodes that change"}
_BLUE, _GREY = "#7fb2dd", "#d9d9d9"


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: a picture's name must end in {', '.join(_FORMATS)}.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}.")


def box_plots(results: Sequence[Result], path: Path) -> None:
    """A row of panels for each setting and direction. Grey boxes are "copy", or the actual counts."""
    from matplotlib.figure import Figure

    check_destination(path)
    found = {(result.setting, result.configuration, result.method): result for result in results}
    groups = list(dict.fromkeys((result.setting, result.configuration[:2]) for result in results))
    figure = Figure(figsize=(21, 0.5 + 2.8 * max(len(groups), 1)), layout="constrained")
    grid = figure.subplots(max(len(groups), 1), len(_RATIOS) + 1, squeeze=False)
    for (setting, prefix), panels in zip(groups, grid, strict=False):
        names = [name for where, name, by in found if (where, name[:2], by) == (setting, prefix, OURS)]
        ours, copy = ([found[setting, name, method] for name in names] for method in (OURS, "copy"))
        for axes, (measure, title) in zip(panels, _RATIOS.items(), strict=False):
            _pairs(axes, names, title, {OURS: _values(ours, measure), "copy": _values(copy, measure)})
            axes.set_ylim(-0.03, 1.03)
        _pairs(panels[-1], names, "Nodes", {side: _values(ours, side) for side in ("predicted", "actual")})
        panels[0].set_ylabel(f"{setting}, {'forward' if prefix == 'FW' else 'backward'}")
        for axes in (panels[0], panels[-1]):
            axes.legend(fontsize=8, loc="lower left" if axes is panels[0] else "upper left")
    try:
        figure.savefig(path, dpi=90)
    except OSError as error:
        raise InputError(f"{path}: the picture cannot be written ({error.strerror}).") from None


def _values(results: Sequence[Result], measure: str) -> list[list[float]]:
    return [[v for each in result.scores if (v := getattr(each, measure)) is not None] for result in results]


def _pairs(axes: Axes, names: Sequence[str], title: str, sides: dict[str, list[list[float]]]) -> None:
    for (label, values), shift, colour in zip(sides.items(), (-0.19, 0.19), (_BLUE, _GREY), strict=True):
        axes.boxplot(
            values,
            positions=[index + shift for index in range(len(names))],
            widths=0.32,
            patch_artist=True,
            label=label,
            boxprops={"facecolor": colour},
            medianprops={"color": "black"},
            flierprops={"markersize": 2},
        )
    axes.set_xticks(range(len(names)), names, fontsize=8)
    axes.set_title(title, fontsize=10)
