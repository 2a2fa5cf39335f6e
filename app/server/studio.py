"""The three workflows for `langgraph dev`. They are built on import, as its event loop must not block."""

import os

from graphwright.api.counselor import graph_counselor
from graphwright.api.examples import EXAMPLES
from graphwright.api.flow import flow_predictor
from graphwright.api.labelling import graph_agent

_own_network = os.environ.get("GRAPHWRIGHT_FLOW_GRAPH")

ask = graph_counselor(os.environ.get("GRAPHWRIGHT_ASK_GRAPH") or EXAMPLES / "space")
classify = graph_agent(os.environ.get("GRAPHWRIGHT_CLASSIFY_GRAPH") or EXAMPLES / "tickets")
flow = flow_predictor(
    _own_network or EXAMPLES / "village",
    os.environ.get("GRAPHWRIGHT_FLOW_HISTORY")
    or (None if _own_network else EXAMPLES / "village" / "train.csv"),
)
