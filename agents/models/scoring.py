"""Scores options from a model's likeliest next tokens."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from rapidfuzz.distance import Prefix


def scores_by_tokens(options: Sequence[str], after: Callable[[str], Mapping[bytes, float]]) -> list[float]:
    """The log-probability that a reply goes on as each option does, and as no other.

    The words that all options begin with are taken as given.
    `after` lists the likeliest tokens that follow a text, with the end of the reply as an empty one.
    An option that needs a token which is not listed gets the least that is.
    """
    texts, scores = [option.encode() for option in options], [0.0] * len(options)
    shared = Prefix.similarity(min(texts), max(texts))
    unsettled = [(texts[0][:shared].rpartition(b" ")[0], list(range(len(options))))]
    for start, members in unsettled:
        listed, alike = after(start.decode()), defaultdict(list)
        for at in members:
            rest = texts[at][len(start) :]
            fitting = [t for t in listed if (t and rest.startswith(t)) or t == rest]
            token = max(fitting, key=listed.__getitem__, default=b"")
            scores[at] += listed[token] if fitting else min(listed.values())
            # Half a character cannot begin a reply, so it settles an option too.
            if token and token.decode(errors="ignore").encode() == token:
                alike[token].append(at)
        unsettled += [(start + token, group) for token, group in alike.items() if group[1:]]
    return [round(max(score, -50.0), 4) for score in scores]
