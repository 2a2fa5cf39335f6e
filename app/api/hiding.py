"""The graph as the views of a labelling task show it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.arrays import pack_types, unpack_types
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.labelling.task import Task, split_of

_HIDDEN_TYPE = "(hidden)"


def without_hidden_labels(graph: Graph, task: Task) -> Graph:
    """Blanks the labels that `split` hides, be they an attribute, its copies, the types or the names."""
    unseen = [*task.unlabelled.tolist(), *(node for node, given in task.corrected.items() if not given)]
    if split_of(graph) is None or not unseen:
        return graph
    hidden, label = np.isin(np.arange(graph.node_count), unseen), task.column.lower()
    own = [name for name in graph.node_attributes if name.lower() == label]
    copies = [name for name in task.features.telling if name in task.features.left_out]
    blanked = {
        name: column.take(pa.array(np.arange(graph.node_count), mask=hidden))
        for name, column in graph.node_attributes.items()
        if name in own or name in copies
    }
    shown = replace(graph, node_attributes={**graph.node_attributes, **blanked})
    if label == "type" and not own:
        codes = np.where(hidden, len(graph.type_names), graph.node_types.astype(np.int32))
        kinds, nodes = unpack_types(graph.other_types[~hidden[unpack_types(graph.other_types)[1]]])
        # A type that only hidden nodes had goes altogether.
        left = np.union1d(codes, kinds)
        return replace(
            shown,
            type_names=tuple((*graph.type_names, _HIDDEN_TYPE)[code] for code in left),
            node_types=np.searchsorted(left, codes).astype(np.int32),
            other_types=pack_types(np.searchsorted(left, kinds), nodes),
        )
    named = pc.is_in(graph.names, pa.array(task.classes, graph.names.type)).to_numpy(zero_copy_only=False)
    if len(task.labelled) and named[task.labelled].all():
        return replace(shown, names=pc.if_else(pa.array(hidden), graph.ids, graph.names))
    return shown
