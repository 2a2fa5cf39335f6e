"""The nodes. Bad input and failures end a run as state, since an exception would cut a stream."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from numbers import Integral
from typing import Any

from langgraph.runtime import Runtime

from graphwright.agents.budget import Budget, Ending, budgeted
from graphwright.agents.models.base import Usage
from graphwright.agents.predictor import in_context
from graphwright.agents.predictor import predictor as predictor_role
from graphwright.agents.predictor.context import PredictorContext
from graphwright.agents.trace import Step
from graphwright.graph_tools.diffusion.plans import closed_by, closures_in
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.events import notes_on
from graphwright.graph_tools.forecasting.records import MAX_INTERVAL, Query, offset_of, rows_of
from graphwright.graph_tools.forecasting.tools import describe_fit
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io.spreads import id_list, snapshot_at
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.workflows.flow.state import FlowState

Update = dict[str, Any]

MAX_STEPS = 1000


def prepare(state: FlowState, runtime: Runtime[PredictorContext]) -> Update:
    blank: Update = {key: [] for key in ("size_interval", "curve", "fits", "backtests", "notes", "trace")}
    blank |= {key: {} for key in ("probabilities", "rates", "rate_intervals")}
    blank |= dict.fromkeys(("reason", "diffusion", "predictor", "new_cases", "plan"))
    blank |= {
        "status": "answered",
        "text": "",
        "expected_size": 0.0,
        "unexplained": 0,
        "reported": 1.0,
        "usage": asdict(Usage()),
        "seconds": 0.0,
    }
    try:
        query = query_of(state, runtime.context)
        context, nodes = runtime.context.at(query.nodes, query.interval)
        plan = _plan_of(state, query, context)
    except InputError as error:
        return blank | {"direction": str(state.get("direction")), "target_interval": 0} | _refused(error)
    target = query.target
    given = {
        "nodes": context.graph.ids_of(nodes),
        "notes": notes_on(context.contacts, context.history, fitted=not context.given, beyond=context.beyond),
        "interval": query.interval,
        "steps": query.steps,
    }
    return blank | given | plan | {"direction": query.direction, "target_interval": target}


def analyse(state: FlowState, runtime: Runtime[PredictorContext]) -> Update:
    context = _context(state, runtime)
    try:
        fitted, fits = context.use("fit_rates")
        record = context.predictor == "record" or (
            context.predictor is None and context.forecaster().follows(query_of(state, context))
        )
        tested, backtests = context.use(
            "backtest", direction=state["direction"], steps=max(1, state["steps"]), record=record
        )
    except InputError as error:
        return _refused(error)
    trace = [Step(role="fit", text=line) for line in fitted.splitlines()]
    trace += [Step(role="backtest", text=line) for line in tested.splitlines()]
    return {"fits": fits, "backtests": backtests, "trace": trace}


def predictor(state: FlowState, runtime: Runtime[PredictorContext]) -> Update:
    context = _context(state, runtime)
    act = partial(_in_context if context.paper else _with_tools, state, context)
    try:
        return budgeted(context.limits, state, act, _ended)
    except InputError as error:
        return _refused(error)


def _context(state: FlowState, runtime: Runtime[PredictorContext]) -> PredictorContext:
    query = query_of(state, runtime.context)
    return runtime.context.at(query.nodes, query.interval)[0]


def query_of(given: Mapping[str, Any], context: PredictorContext) -> Query:
    direction: Any = given.get("direction") or "forward"
    nodes, at = given.get("nodes"), given.get("interval")
    if (
        nodes is None
        and context.history
        and context.history[0].clock
        and (at is None or (type(at) is int and at >= 0))
    ):
        rows, at = snapshot_at(context.history[0], at)
        nodes, given = context.graph.ids_of(rows), {**given, "interval": at}
    if direction not in ("forward", "backward"):
        raise InputError('direction must be "forward" or "backward".')
    if isinstance(nodes, str | Mapping) or not hasattr(nodes, "__iter__") or nodes is None:
        raise InputError("nodes must be a list of node ids.")
    for name, most in (("interval", MAX_INTERVAL), ("steps", MAX_STEPS)):
        if not isinstance(given.get(name), Integral) or not 0 <= given[name] <= most:
            raise InputError(f"{name} must be a whole number from 0 to {most:,}.")
    if direction == "backward" and given["steps"] > given["interval"]:
        raise InputError(
            f"Going back {given['steps']} from interval {given['interval']} passes the start, 0."
        )
    return Query(
        direction, rows_of(context.graph, nodes, "nodes"), int(given["interval"]), int(given["steps"])
    )


def _plan_of(given: Mapping[str, Any], query: Query, context: PredictorContext) -> Update:
    graph, protect, close = context.graph, given.get("protect"), given.get("close")
    protected = rows_of(graph, id_list(() if protect is None else protect, "The nodes to protect"), "protect")
    closures = closures_in(() if close is None else close)
    closed_by(graph, closures)
    if (len(protected) or closures) and (context.paper or query.direction != "forward"):
        raise InputError("A plan can be tried only forward, and in auto mode.")
    return {"protect": graph.ids_of(protected), "close": closures}


def _in_context(state: FlowState, context: PredictorContext, budget: Budget) -> Update:
    nodes = in_context.predict(query_of(state, context), context, budget)
    text = f"The model predicts {len(nodes):,} infected nodes, from the graph and the training rows alone."
    text = "\n".join([text, *state["notes"]])
    result = {"nodes": nodes, "expected_size": float(len(nodes)), "predictor": "in context", "text": text}
    return result | {"trace": [Step(role="predictor", text=text)]}


def _with_tools(state: FlowState, context: PredictorContext, budget: Budget) -> Update:
    direction, steps, backtests = state["direction"], state["steps"], state["backtests"]
    plan = {"protect": state["protect"], "close": state["close"]}
    if needed := _why_simulate(state, context):
        name, why = predictor_role.simulating(backtests, context, needed)
    else:
        name, why = predictor_role.choose(direction, steps, state["fits"], backtests, context, budget)
    asked = {"nodes": state["nodes"], "interval": state["interval"], "steps": steps, **plan}
    expected, result = context.use("forecast", predictor=name, direction=direction, **asked)
    if any(plan.values()) and steps and state.get("explain") is not False:
        result["plan"] = context.use("try_plan", **asked)[1]
    chosen = next(backtest for backtest in backtests if backtest["name"] == name)
    # The rates are of interest even when the predictor does not use them.
    fit = next((f for f in state["fits"] if f["model"] == chosen["model"]), next(iter(state["fits"]), None))
    text = _facts(context.graph, state, result, expected, chosen, fit, why)
    if context.model is not None and context.writes and state.get("explain") is not False:
        text = f"{predictor_role.explain(text, context, budget)}\n{text}"
    if fit is not None:
        result |= {"diffusion": fit["model"], "rates": fit["rates"], "rate_intervals": fit["intervals"]}
        result |= {"unexplained": fit["unexplained"], "reported": fit["reported"][0]}
    trace = [*state["trace"], Step(role="predictor", text=f"Using {name}. {why}")]
    return {**result, "predictor": name, "text": text, "trace": trace}


def _why_simulate(state: FlowState, context: PredictorContext) -> str | None:
    """Backtests average over snapshots, and so miss what makes a simulation right for this one."""
    if state["direction"] != "forward":
        return None
    if state["protect"] or state["close"]:
        return "It can take the plan into account."
    if state["backtests"][0]["name"] == "record":
        return None
    if context.network.schedule is not None:
        return "It follows the contacts in order."
    known = state["interval"] == 0 and context.reported == 1 and context.given is not None
    return "With the rates given and nothing hidden, it is exact." if known else None


def _facts(
    graph: Graph,
    state: FlowState,
    result: Update,
    expected: str,
    chosen: Update,
    fit: Update | None,
    why: str,
) -> str:
    known, shares = set(state["nodes"]), result["probabilities"]
    new = sorted((node for node in shares if node not in known), key=lambda node: -shares[node])[:5]
    names = graph.names_of(graph.name_index.rows_of_ids(new))
    likeliest = ", ".join(
        f"{quoted(name[:60])} ({f'id {quoted(node[:60])}, ' * (name != node)}{shares[node]:.2f})"
        for node, name in zip(new, names, strict=True)
        if shares[node] >= 0.005
    )
    target = state["interval"] + offset_of(state["direction"], state["steps"])
    are = "node is" if len(known) == 1 else "nodes are"
    more = result["new_cases"]
    lines = [
        f"At interval {state['interval']}, {len(known):,} {are} infected.",
        f"At interval {target}, {expected}",
        f"New cases expected by then: {more[0]:,.0f} (90%: {more[1]:,.0f} to {more[2]:,.0f})."
        if more
        else "",
        f"Likeliest among the others: {likeliest}." if likeliest else "",
        *([result["plan"]["text"]] if result.get("plan") else state["notes"]),
        *(_about_fit(fit) if fit else ()),
        f"The predictor is {chosen['name']}{_about_backtest(chosen, state['backtests'])}. {why}",
        "That backtest is on simulations, so it cannot show that the diffusion model is wrong."
        * (chosen["basis"] == "simulations"),
    ]
    return "\n".join(filter(None, lines))


def _about_fit(fit: Update) -> Iterator[str]:
    yield f"The diffusion model is {describe_fit(fit)}."
    share, low, high = fit["reported"]
    if share < 1:
        doubt = f" ({low:.0%} to {high:.0%})" if high > low else ""
        yield f"{share:.0%}{doubt} of the cases are reported, and the forecast counts the others too."
    if count := fit["unexplained"]:
        yield (
            f"The contacts cannot explain {count:,} report{'s' * (count > 1)} in the history, such as "
            "a case with no infected contact. Contacts may be missing, or cases unreported or from outside."
        )


def _about_backtest(chosen: Update, backtests: list[Update]) -> str:
    copy = next((backtest for backtest in backtests if backtest["name"] == "copy"), None)
    if copy is None or not chosen["rows"]:
        return ", which could not be backtested"
    return (
        f", with a backtest F1 of {chosen['f1']:.3f} against {copy['f1']:.3f} for copying the known set, "
        f"and a Brier score of {chosen['brier']:.3f} against {copy['brier']:.3f} (lower is better)"
    )


def _refused(error: InputError) -> Update:
    return _ended(("error", "bad_input", str(error)))


def _ended(end: Ending) -> Update:
    return {**dict(zip(("status", "reason", "text"), end, strict=True)), "nodes": []}
