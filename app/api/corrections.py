"""Correcting and confirming labels from Python."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from graphwright.agents.labeller.corrections import Correction, Corrections
from graphwright.agents.labeller.practice import Trainer
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.progress import log
from graphwright.workflows.bound import Workflow


def correct_labels(
    labeller: Workflow, labels: Mapping[Any, Any], *, new_class: bool = False
) -> list[Correction]:
    """Give nodes, by id, their right labels. To confirm a label, give the one that the node has.

    They are kept in the memory of this `graph_agent`, and count from its next call. A label that is not
    one of the classes is refused, unless `new_class` is true.
    """
    kept = _of(labeller)
    if not isinstance(labels, Mapping):
        raise InputError('Give the labels by id, as in {"T3": "billing"}.')
    done = kept.keep(labels.items(), new_class=new_class)
    if kept.memory.folder is None:
        log.warning("These labels last only as long as this labeller. To keep them, give it memory=FOLDER.")
    return done


def undo_correction(labeller: Workflow, node: str | int) -> Correction:
    """Take back one node's correction, and return it."""
    return _of(labeller).undo([node])[0]


def corrections(labeller: Workflow) -> list[Correction]:
    """Each has an `id`, a `label`, the graph's `given` label, `created`, and why it is `unused`, if it is."""
    return _of(labeller).all()


def _of(labeller: Workflow) -> Corrections:
    trainer = getattr(labeller, "context", None)
    if not isinstance(trainer, Trainer) or trainer.corrections is None:
        raise InputError("The first argument must be what graph_agent returned.")
    return trainer.corrections
