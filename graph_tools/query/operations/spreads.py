"""Operations that simulate a spread, to say what a plan against it would do."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import InputError, ProgramError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.base import Operation, Parameter, need_nodes
from graphwright.graph_tools.query.results import Nodes, Result, Table, Traced

_MOST_EDGES = 2_000_000
_NOTE = "These figures come from simulations of the whole graph. The nodes are those that the plan acts on."


def try_plan(graph: Graph, close: str | None, protect: Result | None, *spread: Any) -> Table:
    from graphwright.graph_tools.forecasting.planning import compared

    protected = NO_INDICES if protect is None else need_nodes(protect).members
    closures = [] if close is None else [part for part in close.split(";") if part.strip()]
    result = _assessed(graph, 0, protected, closures, *spread)
    names, sizes, errors = map(list, zip(*compared(result), strict=True))
    columns = {"plan": names, "expected_cases": np.round(sizes, 1), "standard_error": np.round(errors, 1)}
    columns["cases_prevented"] = np.round(result["baseline_size"] - np.array(sizes), 1)
    return _table(graph, columns, result, protect, spread[0])


def whom_to_protect(graph: Graph, count: int, *spread: Any) -> Table:
    result = _assessed(graph, count, NO_INDICES, [], *spread)
    chosen = graph.name_index.rows_of_ids(result["protect"])
    columns: dict[str, Any] = {"id": result["protect"], "name": graph.names_of(chosen)}
    columns["cases_with_all_protected"] = [round(result["expected_size"], 1)] * count
    columns["cases_with_none"] = [round(result["baseline_size"], 1)] * count
    return _table(graph, columns, result, spread[0])


def _assessed(
    graph: Graph,
    count: int,
    protect: Indices,
    close: list[str],
    infected: Result | None,
    beta: Any,
    gamma: Any,
    steps: int | None,
    time: str | None,
) -> dict[str, Any]:
    from graphwright.graph_tools.diffusion.models import Dynamics
    from graphwright.graph_tools.diffusion.plans import Contacts, closures_in
    from graphwright.graph_tools.diffusion.timing import Timing
    from graphwright.graph_tools.forecasting import planning
    from graphwright.graph_tools.forecasting.forecaster import Forecaster

    if graph.edge_count > _MOST_EDGES:
        raise ProgramError(f"A program can simulate on at most {_MOST_EDGES:,} edges. Use `flow protect`.")
    first = None if infected is None else np.unique(need_nodes(infected).members)
    rates = {name: rate for name, rate in (("beta", beta), ("gamma", gamma)) if rate is not None}
    try:
        question = planning.Question(count, np.unique(protect), closures_in(close), first, steps=steps)
        contacts = Contacts(graph, None, None if time is None else Timing(time.removeprefix("edge.")))
        if beta is None:
            return planning.assess_without_rates(contacts, question, gamma)
        return planning.assess(contacts, Forecaster(contacts.network, (), Dynamics.of(None, rates)), question)
    except InputError as error:
        raise ProgramError(str(error)) from None


def _table(graph: Graph, columns: dict[str, Any], result: dict[str, Any], *inputs: Result | None) -> Table:
    from graphwright.graph_tools.forecasting.planning import assumptions

    size, rates = len(next(iter(columns.values()))), "assumed" if result["assumed"] else "given"
    data = pa.table(columns | {"basis": [f"{assumptions(result)} The rates are {rates}."] * size})
    nodes = graph.name_index.rows_of_ids(list(dict.fromkeys(result["protect"] + result["closed_nodes"])))
    given = tuple(each for each in inputs if each is not None)
    return Table(data, size, lambda: Traced(Nodes(nodes), _NOTE), given)


_SPREAD = (
    Parameter(
        "infected", "result", "The nodes that are infected; a random first case if omitted.", optional=True
    ),
    Parameter(
        "beta", "value", "The chance that a contact transmits in a step; assumed if omitted.", optional=True
    ),
    Parameter("gamma", "value", "The chance of recovering in a step.", optional=True),
    Parameter("steps", "count", "How far to look; to the end if omitted.", optional=True),
    Parameter("time", "text", "The edge attribute with the time of each contact.", optional=True),
)

OPERATIONS = (
    Operation(
        "try_plan",
        'Simulates an outbreak along the edges, with and without a plan: close="ATTRIBUTE=VALUE" ends the '
        "contacts of those nodes or edges (several with ; between), and protect is a set of nodes. Give beta "
        "and gamma only if they were stated, and time if the edges have one. A table (plan, expected_cases, "
        'standard_error, cases_prevented, basis) with the rows "the plan", "no action" and simple rules.',
        (
            Parameter("close", "text", "ATTRIBUTE=VALUE of the nodes or edges to close.", optional=True),
            Parameter("protect", "result", "The nodes to vaccinate or isolate.", optional=True),
            *_SPREAD,
        ),
        try_plan,
    ),
    Operation(
        "whom_to_protect",
        "The nodes whose vaccination keeps a simulated outbreak smallest. A table (id, name, "
        "cases_with_all_protected, cases_with_none, basis).",
        (Parameter("count", "count", "How many nodes."), *_SPREAD),
        whom_to_protect,
    ),
)
