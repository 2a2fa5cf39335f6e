"""Every operation that a program, a tool or a model can use. A new module is registered here."""

from graphwright.graph_tools.query.operations import (
    attributes,
    cuts,
    edges,
    lookup,
    predictions,
    reach,
    routes,
    sets,
    spreads,
    structure,
    summaries,
    tables,
    texts,
)

OPERATIONS = {
    operation.name: operation
    for module in (
        lookup,
        texts,
        edges,
        attributes,
        sets,
        summaries,
        tables,
        reach,
        routes,
        structure,
        cuts,
        spreads,
        predictions,
    )
    for operation in module.OPERATIONS
}
