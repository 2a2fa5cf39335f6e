"""The three workflows for `langgraph dev`. They are built on import, as its event loop must not block."""

import os
from typing import Any

from graphwright.api.counselor import graph_counselor
from graphwright.api.examples import EXAMPLES
from graphwright.api.flow import flow_predictor
from graphwright.api.labelling import graph_agent

_own_network = os.environ.get("GRAPHWRIGHT_FLOW_GRAPH")
_size: Any = os.environ.get("GRAPHWRIGHT_MODEL_SIZE") or None

ask = graph_counselor(os.environ.get("GRAPHWRIGHT_ASK_GRAPH") or EXAMPLES / "space", model_size=_size)
classify = graph_agent(os.environ.get("GRAPHWRIGHT_CLASSIFY_GRAPH") or EXAMPLES / "tickets", model_size=_size)
flow = flow_predictor(
    _own_network or EXAMPLES / "village",
    os.environ.get("GRAPHWRIGHT_FLOW_HISTORY")
    or (None if _own_network else EXAMPLES / "village" / "train.csv"),
    model_size=_size,
)
