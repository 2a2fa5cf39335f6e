"""Labels together the nodes that need no agent, which costs far less than a run of the graph for each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import get_config_list, run_in_executor

from graphwright.agents.labeller.context import LabellerContext
from graphwright.graph_tools.errors import InputError, ModelError
from graphwright.graph_tools.labelling.newcomers import is_new
from graphwright.workflows.bound import Workflow
from graphwright.workflows.labeller.outcome import Row, by_prior, label_new


class LabellerWorkflow(Workflow):
    """In a batch, a node that the prior decides is one run with no steps inside it."""

    def batch(
        self, inputs: list[Any], config: Any = None, *, return_exceptions: bool = False, **options: Any
    ) -> list[Any]:
        configs, rows = get_config_list(config, len(inputs)), self._together(inputs, options)
        rest = [at for at in range(len(inputs)) if at not in rows]
        if rows:
            ready: list[Any] = list(rows.values())
            self._batch_with_config(lambda _: ready, *_some(inputs, configs, list(rows)))
        done = super().batch(*_some(inputs, configs, rest), return_exceptions=return_exceptions, **options)
        rows |= dict(zip(rest, done, strict=True))
        return [rows[at] for at in range(len(inputs))]

    async def abatch(
        self, inputs: list[Any], config: Any = None, *, return_exceptions: bool = False, **options: Any
    ) -> list[Any]:
        configs = get_config_list(config, len(inputs))
        rows = await run_in_executor(None, self._together, inputs, options)
        rest = [at for at in range(len(inputs)) if at not in rows]

        async def ready(_: list[Any]) -> list[Any]:
            return list(rows.values())

        if rows:
            await self._abatch_with_config(ready, *_some(inputs, configs, list(rows)))
        done = await super().abatch(
            *_some(inputs, configs, rest), return_exceptions=return_exceptions, **options
        )
        rows |= dict(zip(rest, done, strict=True))
        return [rows[at] for at in range(len(inputs))]

    def _bound(self, options: dict[str, Any]) -> dict[str, Any]:
        bound = super()._bound(options)
        return bound | {"context": bound["context"].latest()}

    def _together(self, inputs: Sequence[Any], options: Mapping[str, Any]) -> dict[int, Row]:
        """By place among the inputs. What is left out, faults included, goes through the graph."""
        if self.checkpointer or options:
            return {}
        context: LabellerContext = self.context.latest().context
        new = {at: given for at, given in enumerate(inputs) if isinstance(given, dict) and is_new(given)}
        old: dict[int, int] = {}
        for at, given in enumerate(inputs if not context.paper else ()):
            if isinstance(given, dict) and at not in new and not (context.model and given.get("explain")):
                with suppress(InputError):
                    old[at] = context.task.wanted_node(given.get("node"))
        try:
            if old and context.model is not None:
                easy = context.is_easy(list(old.values()))
                old = {at: node for (at, node), kept in zip(old.items(), easy, strict=True) if kept}
            rows = by_prior(context, list(old.values())) if old else []
            return dict(zip([*old, *new], [*rows, *label_new(context, list(new.values()))], strict=True))
        except (InputError, ModelError):
            return {}


def _some(
    inputs: list[Any], configs: list[RunnableConfig], places: list[int]
) -> tuple[list[Any], list[RunnableConfig]]:
    return [inputs[at] for at in places], [configs[at] for at in places]
