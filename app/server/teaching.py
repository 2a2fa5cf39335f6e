"""The routes that teach the memory, and list and undo its lessons."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from graphwright.agents.counselor.experience import Experience
from graphwright.api.feedback import Change, preview
from graphwright.api.lessons import lessons_in, undo_in
from graphwright.api.teaching import keep
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.questions import MAX_QUESTION
from graphwright.graph_tools.query.program import MAX_LENGTH
from graphwright.graph_tools.ranker.teaching.glossary import definition_in, read_glossary

Item = Annotated[str, Field(max_length=10_000)]


class Feedback(BaseModel):
    """A program confirms an answer. An answer alone corrects it."""

    question: str = Field(min_length=1, max_length=MAX_QUESTION)
    answer: list[Item] | None = Field(None, max_length=1000)
    program: str | None = Field(None, min_length=1, max_length=MAX_LENGTH)
    unanswerable: bool = False
    guess: bool = Field(False, description="The program is a best guess, which is accepted as offered.")
    dry_run: bool = Field(False, description="Say what would be learned, and keep nothing.")


class Taught(BaseModel):
    learned: bool
    reason: str | None
    reading: str | None = None
    program: str | None = None
    reach: str | None = None
    changes: list[Change] = []
    words: list[str] = []


class NewDefinition(BaseModel):
    text: Item = Field(description='Such as "profit is income less costs".')


class LessonId(BaseModel):
    id: Item


def check_allowed(allow_teaching: bool) -> None:
    if not allow_teaching:
        raise HTTPException(403, "This server does not take feedback. Start it with --allow-teaching.")


def routes(experience: Experience, *, allow_teaching: bool) -> APIRouter:
    router = APIRouter()

    @router.post("/feedback")
    def feedback(given: Feedback) -> Taught:
        """Teach the memory one question."""
        check_allowed(allow_teaching)
        if (given.answer is None and given.program is None) != given.unanswerable:
            raise InputError(
                'Give the right answer, or the program that computes it, or else "unanswerable" alone.'
            )
        seen = preview(
            experience,
            given.question,
            given.answer,
            given.program,
            unanswerable=given.unanswerable,
            is_guess=given.guess,
        )
        if isinstance(seen.outcome, str):
            return Taught(learned=False, reason=seen.outcome)
        if not given.dry_run:
            keep(experience, [seen.outcome])
        return Taught(
            learned=not given.dry_run,
            reason=None,
            reading=seen.reading,
            program=seen.outcome.program,
            reach=seen.reach,
            changes=seen.changes,
            words=seen.words,
        )

    @router.get("/lessons")
    def lessons() -> list[dict[str, str]]:
        """What has been taught, oldest first."""
        check_allowed(allow_teaching)
        return lessons_in(experience.memory)

    @router.post("/lessons/define")
    def define(given: NewDefinition) -> dict[str, str]:
        """Teach what one of your own terms means."""
        check_allowed(allow_teaching)
        glossary = read_glossary(experience.graph, definition_in(given.text))
        experience.keep_glossary(glossary)
        return dict(glossary.definitions)

    @router.post("/lessons/undo")
    def undo(given: LessonId) -> dict[str, str]:
        """Forget one lesson."""
        check_allowed(allow_teaching)
        return undo_in(experience.memory, given.id)

    return router
