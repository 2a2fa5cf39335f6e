"""Search from Python, and as a LangChain retriever."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io import load
from graphwright.graph_tools.query.operations.texts import candidates, check_search
from graphwright.graph_tools.search import ranking

if TYPE_CHECKING:
    from langchain_core.retrievers import BaseRetriever


def search(
    graph: Any,
    text: str,
    k: int = 10,
    *,
    type: str | None = None,
    embedder: str | None = None,
    vector: Sequence[float] | None = None,
    wait: bool | None = None,
) -> dict[str, Any]:
    """The k nodes that best fit a text, by words, meaning and links, with no language model.

    `embedder` names a sentence-transformers model. `vector` is the text's own, for a graph with a column of
    vectors from any other model. Where embedding the graph's text would take minutes, it goes on in the
    background and words alone serve meanwhile: `by_meaning` is then False. `wait=True` waits for it.
    """
    return results_for(load(graph), text, k, type, embedder=embedder, vector=vector, wait=wait)


def results_for(graph: Graph, text: str, k: int, node_type: str | None, **how: Any) -> dict[str, Any]:
    graph = graph.unified
    found = ranking.search(graph, text, k, _among(graph, text, k, node_type), **how)
    results = [
        {
            "id": graph.ids[hit.node].as_py(),
            "name": graph.names[hit.node].as_py(),
            "type": graph.types_at(hit.node)[0],
            "score": hit.score,
            "text": hit.whole,
            **({} if hit.edge is None else {"edge": graph.triples(np.array([hit.edge]))[0]}),
        }
        for hit in found.hits
    ]
    return {"results": results, "by_meaning": found.by_meaning, "note": found.note}


def _among(graph: Graph, text: str, k: int, node_type: str | None) -> Any:
    check_search(text, k)
    return candidates(graph, node_type and graph.spelling("type", node_type))


def retriever(
    graph: Any, k: int = 4, *, type: str | None = None, embedder: str | None = None, wait: bool | None = None
) -> BaseRetriever:
    """`search` as a LangChain retriever. A Document's id is its node's."""
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever

    loaded = load(graph).unified
    _among(loaded, "-", k, type)

    class GraphRetriever(BaseRetriever):
        k: int

        def _get_relevant_documents(
            self, query: str, *, run_manager: Any, k: int | None = None
        ) -> list[Document]:
            found = search(loaded, query, self.k if k is None else k, type=type, embedder=embedder, wait=wait)
            note = {"note": found["note"]} if found["note"] else {}
            return [
                Document(hit.pop("text") or hit["name"], id=hit["id"], metadata=hit | note)
                for hit in found["results"]
            ]

        async def _aget_relevant_documents(
            self, query: str, *, run_manager: Any, k: int | None = None
        ) -> list[Document]:
            return await asyncio.to_thread(self._get_relevant_documents, query, run_manager=run_manager, k=k)

    return GraphRetriever(k=k)
