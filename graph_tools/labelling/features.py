"""What is known of each node before any label is looked at."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from graphwright.graph_tools.embeddings import DIMENSIONS, embed
from graphwright.graph_tools.labelling.links import Adjacency, Matrix, links_of, unit
from graphwright.graph_tools.labelling.task import Task

_TOPICS = 256
_VOCABULARY = 50_000
_SHARED_WORDS = 0.4
_WORD_BREAK = re.compile(r"[_/]+|(?<=[a-z])(?=[A-Z][a-z])")


@dataclass(frozen=True, eq=False)
class Features:
    links: Adjacency
    vectors: Matrix
    own: Matrix
    """The embedding beside the word counts' main components, both centred."""
    nearby: Matrix
    """`own`, smoothed over the links."""
    names: Matrix
    """How well each node's text matches each class's name and description, in standard deviations."""
    nearby_names: Matrix


def features_of(task: Task) -> Features:
    links, vectors = links_of(task), text_vectors(task)
    words, shared_words = _word_vectors(task.texts, _class_texts(task))
    parts = [_centred(vectors), _centred(words)]
    own = unit(np.hstack(parts))
    nearby = unit(np.hstack([unit(links.smooth(part)) for part in parts]))
    matches = _SHARED_WORDS * standardised(shared_words - shared_words.mean(axis=0))
    if vectors.any():
        names = name_vectors(task)
        matches += standardised(parts[0] @ unit(names - names.mean(axis=0)).T)
    around = links.smooth(matches) / links.smooth(np.ones((len(own), 1), dtype=np.float32))
    return Features(links, vectors, own, nearby, standardised(matches), standardised(around))


def text_vectors(task: Task) -> Matrix:
    """Unit embeddings, and zeros for a node without text."""
    written = [node for node, text in enumerate(task.texts) if text]
    vectors = np.zeros((len(task.texts), DIMENSIONS), dtype=np.float32)
    vectors[written] = embed([task.texts[node] for node in written])
    return vectors


def name_vectors(task: Task) -> Matrix:
    return embed(_class_texts(task))


def _class_texts(task: Task) -> list[str]:
    names = [_WORD_BREAK.sub(" ", name) for name in task.classes]
    return [f"{n}: {about}" if about else n for n, about in zip(names, task.descriptions, strict=True)]


def standardised(scores: Matrix) -> Matrix:
    """Each row centred and the whole at deviation one, so that different sources of evidence can be added."""
    scores = scores - scores.mean(axis=1, keepdims=True)
    deviation = float(scores.std())
    return np.asarray(scores / deviation if deviation > 1e-6 else 0 * scores, dtype=np.float32)


def _centred(rows: Matrix) -> Matrix:
    present = np.asarray(rows.any(axis=1))
    if not present.any():
        return rows
    return unit((rows - rows[present].mean(axis=0)) * present[:, None])


def _word_vectors(texts: list[str], names: list[str]) -> tuple[Matrix, Matrix]:
    """TF-IDF keeps jargon that the embedder blurs. Gives its main components and name matches."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.utils.extmath import randomized_svd

    counter = TfidfVectorizer(
        sublinear_tf=True, min_df=2, max_features=_VOCABULARY, stop_words="english", dtype=np.float32
    )
    try:
        counts = counter.fit_transform(texts)
    except ValueError:  # No two texts share a word.
        return np.zeros((len(texts), 0), np.float32), np.zeros((len(texts), len(names)), np.float32)
    _, _, topics = randomized_svd(counts, min(_TOPICS, *counts.shape), n_iter=2, random_state=0)
    return unit(np.asarray(counts @ topics.T, np.float32)), (counts @ counter.transform(names).T).toarray()
