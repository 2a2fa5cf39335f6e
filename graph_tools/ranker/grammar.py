"""Which step of a chain comes first, by English word order."""

from __future__ import annotations

from graphwright.graph_tools.ranker.question import ParsedQuestion


def nesting_order(question: ParsedQuestion, origin: int, fits: list[float]) -> list[int]:
    """For each word, how many steps from the name at `origin` it applies.

    In "the A of the B of X's C's D", the order is C, D, B, A: possessives, then leftwards, then the rest.
    """
    tokens, words = question.tokens, question.words
    end = next((mention.end for mention in question.mentions if mention.start == origin), origin)
    chain_end = end
    if origin >= 0 and end < len(tokens) and tokens[end].possessive:
        while chain_end < len(tokens) and (
            tokens[chain_end].possessive
            or not tokens[chain_end].is_filler
            or tokens[chain_end].key in ("of", "other")
        ):
            chain_end += 1

    def place(n: int) -> tuple[int, int]:
        at = words[n].at
        if n in question.focus and origin >= 0:
            return 3, 0
        return (0, at) if end <= at < chain_end else (1, -at) if at < origin else (2, at)

    ranks, rank, previous = [0] * len(words), -1, None
    for n in sorted(range(len(words)), key=place):
        counts = fits[n] >= 0.25 and not words[n].implied
        if counts and (previous is None or abs(words[n].at - previous) != 1):
            rank += 1
        previous = words[n].at if counts else previous
        ranks[n] = max(rank, 0)
    return ranks
