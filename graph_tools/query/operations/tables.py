"""Operations that make tables with SQL or Cypher, and lead from a table back to nodes."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import present
from graphwright.graph_tools.query.operations.base import (
    TYPE,
    Operation,
    Parameter,
    known_type,
    listed,
    quoted,
)
from graphwright.graph_tools.query.results import Nodes, Result, Table, Values, nodes_behind

INPUTS = ("input1", "input2", "input3")


def sql(graph: Graph, query: str, *inputs: Result | None) -> Table:
    from graphwright.graph_tools.query.sql.as_source import run_as
    from graphwright.graph_tools.query.sql.dialects import unmarked
    from graphwright.graph_tools.query.sql.running import run_query

    given = zip(INPUTS, inputs, strict=True)
    tables = {name: (of, as_input(graph, of)) for name, of in given if of is not None}
    engine, text = unmarked(query)
    return run_as(engine, graph, text, tables) if engine else run_query(graph, text, tables)


def cypher(graph: Graph, query: str) -> Table:
    from graphwright.graph_tools.query.cypher.running import run_cypher

    return run_cypher(graph, query)


def as_input(graph: Graph, result: Result) -> pa.Table:
    """Nodes are `(id, name, type, position)`, and values `(id, name, type, value)` or a `value` alone."""
    if isinstance(result, Table):
        return whole(result)
    if isinstance(result, Values):
        nodes, last = result.owners, {"value": result.values}
    else:
        nodes, last = result.members, {"position": np.arange(1, len(result) + 1)}
    if nodes is None:
        return pa.table(last)
    types = pa.array(graph.type_names, pa.large_string()).take(graph.node_types[nodes])
    if len(graph.other_types):
        last["types"] = graph.type_lists(nodes)
    return pa.table({"id": graph.ids.take(nodes), "name": graph.names.take(nodes), "type": types, **last})


def whole(table: Table) -> pa.Table:
    if table.total > len(table.data):
        raise ProgramError(
            f"The table has {table.total:,} rows, and only {len(table.data):,} are kept. Narrow its query."
        )
    return table.data


def nodes_in(graph: Graph, of: Result, column: str | None, node_type: str | None) -> Nodes:
    data = as_input(graph, of)
    names = [name.lower() for name in data.column_names]
    if column is not None and column.lower() not in names:
        raise ProgramError(
            f"There is no column {quoted(column)}. The columns are {listed(data.column_names)}."
        )
    cells = present(data.column(names.index(column.lower()) if column else 0).combine_chunks())[1]
    wanted = pc.unique(cells.cast(pa.large_string()))
    among: Indices = np.arange(graph.node_count)
    keys = [graph.ids, graph.names]
    if node_type is not None:
        from graphwright.graph_tools.query.sql.catalogs import catalog_of

        among = graph.nodes_of_type(known_type(graph, node_type))
        own = catalog_of(graph).key(node_type).read(among).cast(pa.large_string())
        keys = [own, graph.ids.take(among), graph.names.take(among)]
    for key in keys:
        if (places := pc.index_in(wanted, key)).null_count == 0:
            if pc.sum(pc.is_in(key, wanted), min_count=0).as_py() > len(wanted):
                raise ProgramError("Several nodes share a name in this column. Select their id instead.")
            return Nodes(among[places.to_numpy()], context=(nodes_behind(of),))
    stranger = wanted.filter(places.is_null())[0].as_py()
    raise ProgramError(
        f"{quoted(stranger[:100])} is not the id or name of a node. Select ids, "
        "or give the type whose keys these are."
    )


OPERATIONS = (
    Operation(
        "sql",
        "The table that one SELECT (DuckDB) gives. It can read nodes(id, name, type), edges(source, "
        "relation, "
        "target) and a table for each type and relation. Other results are the tables input1 to input3.",
        (
            Parameter("query", "text", "The SELECT statement."),
            *(
                Parameter(name, "result", f"A result to read as the table {name}.", optional=True)
                for name in INPUTS
            ),
        ),
        sql,
        takes_tables=True,
    ),
    Operation(
        "cypher",
        "The table that a read-only Cypher query gives. Labels are the graph's types, and every node has an "
        "id and a name. There are no procedures or parameters.",
        (Parameter("query", "text", "The query, such as MATCH (a)-[:knows*]->(b) RETURN DISTINCT b.name."),),
        cypher,
    ),
    Operation(
        "nodes_in",
        "The nodes whose ids, names or keys stand in a column of a table, in its order.",
        (
            Parameter("of", "result", "The table."),
            Parameter("column", "text", "The column; the first if omitted.", optional=True),
            TYPE,
        ),
        nodes_in,
        takes_tables=True,
    ),
)
