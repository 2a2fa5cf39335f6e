"""Checks quotations against their sources, and makes a proposal of what is cited."""

from __future__ import annotations

import re
from collections.abc import Sequence

from graphwright.agents.counselor.state import Citation, Inquiry, Passage, Proposal, answering, declining
from graphwright.graph_tools.search.words import terms_in

INFERRED = "The answer is not in the words of its quotations. The model inferred it from them."
_LIKENESS = str.maketrans("\u2018\u2019`\u201c\u201d\u2013\u2014", "'''\"\"--")


def citation(passage: Passage, quote: str) -> Citation:
    found = Citation(id=passage["id"], quote=quote)
    if passage["edge"]:
        found["edge"] = passage["edge"]
    return found


def checked(quote: str, passages: Sequence[Passage]) -> list[Citation]:
    """The source's own words for a quotation, or none. Case, spacing and the shape of marks may differ."""
    parts = [part.strip(" \"'.,") for part in re.split(r"\.{3}|\u2026", quote.translate(_LIKENESS))]
    spaced = (r"\s*".join(map(re.escape, re.findall(r"\w+|\S", part))) for part in parts if part)
    # Whole words and numbers only: "able" is not in "unable".
    patterns = [re.compile(rf"(?i)(?<![a-z\d]){each}(?![a-z\d]|[.,]\d)") for each in spaced]
    for passage in passages if terms_in(quote) else ():
        found = [
            next(
                (
                    text[m.start() : m.end()]
                    for text in passage["texts"]
                    if (m := p.search(text.translate(_LIKENESS)))
                ),
                "",
            )
            for p in patterns
        ]
        if all(found):
            return [citation(passage, text) for text in found]
    return []


def is_stated(answer: str, question: str, citations: Sequence[Citation], inquiry: Inquiry) -> bool:
    """Whether most of an answer's words are in its quotations, their titles or the question."""
    cited = {each["id"] for each in citations}
    titles = [passage["name"] for passage in inquiry["passages"] if passage["id"] in cited]
    known = set(terms_in(" ".join([question, "yes no", *titles, *(each["quote"] for each in citations)])))
    words = terms_in(answer)
    return 2 * sum(word in known for word in words) > len(words) or not words


def cited(
    answer: Sequence[str],
    claims: Sequence[tuple[str, Sequence[Citation]]],
    confidence: float,
    inquiry: Inquiry,
) -> Proposal:
    """Each claim is followed by the numbers of its citations."""
    citations: list[Citation] = []
    sentences = []
    for claim, sources in claims:
        citations += [each for at, each in enumerate(sources) if each not in (*citations, *sources[:at])]
        numbers = sorted({citations.index(each) + 1 for each in sources})
        sentences.append(f"{' '.join(claim.split())} {''.join(f'[{number}]' for number in numbers)}")
    proposal = answering(None, confidence, inquiry["notes"])
    return proposal | {"answer": list(answer), "text": " ".join(sentences), "citations": citations}


def not_stated(inquiry: Inquiry) -> Proposal:
    text = " ".join(["The text that was found does not say.", *inquiry["notes"]])
    return declining("gave_up", "not_stated", text)
