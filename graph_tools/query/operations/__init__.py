"""Every operation that a program, a tool or a model can use. A new module is registered here."""

from graphwright.graph_tools.query.operations import attributes, edges, lookup, sets, summaries

OPERATIONS = {
    operation.name: operation
    for module in (lookup, edges, attributes, sets, summaries)
    for operation in module.OPERATIONS
}
