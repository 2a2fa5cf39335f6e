"""The diffusion models. To add one, add an entry to `MODELS`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal

from graphwright.graph_tools.errors import InputError

SUSCEPTIBLE, INFECTED, RECOVERED, EXPOSED, DEAD = range(5)

RATES = {
    "beta": "chance that one contact transmits in a step",
    "gamma": "chance that an infected node recovers in a step",
    "sigma": "chance that an exposed node becomes infected in a step",
    "xi": "chance that a recovered node becomes susceptible in a step",
    "mu": "chance that an infected node dies in a step",
    "outside": "chance that a susceptible node is infected from outside the network in a step",
}
OUTSIDE = "outside"
"""The one rate that any model may have, and none needs."""


@dataclass(frozen=True)
class Move:
    """A change of state that needs no contact. Moves out of one state exclude each other."""

    before: int
    after: int
    rate: str


@dataclass(frozen=True)
class DiffusionModel:
    summary: str
    moves: tuple[Move, ...] = ()
    caught: int = INFECTED
    """The state that a susceptible node enters when a contact transmits."""
    spread: Literal["contact", "cascade", "threshold"] = "contact"
    """By contact, a node transmits in every step while infected; otherwise only in its first."""
    defaults: Mapping[str, float] = field(default_factory=dict)

    @property
    def rates(self) -> tuple[str, ...]:
        used = {"beta", *(move.rate for move in self.moves)}
        return tuple(name for name in RATES if name in used)

    @property
    def states(self) -> tuple[int, ...]:
        """In a cascade or threshold model, a node that starts as recovered is active but has had its turn."""
        spent = () if self.spread == "contact" else (RECOVERED,)
        return tuple(sorted({SUSCEPTIBLE, INFECTED, self.caught, *spent, *(m.after for m in self.moves)}))

    @property
    def reinfects(self) -> bool:
        return any(move.after == SUSCEPTIBLE for move in self.moves)


_RECOVER = Move(INFECTED, RECOVERED, "gamma")
_INCUBATE = Move(EXPOSED, INFECTED, "sigma")
_WANE = Move(RECOVERED, SUSCEPTIBLE, "xi")

MODELS: Mapping[str, DiffusionModel] = {
    "si": DiffusionModel("nobody recovers"),
    "sir": DiffusionModel("recovery gives lasting immunity", (_RECOVER,)),
    "sis": DiffusionModel("recovery gives no immunity", (Move(INFECTED, SUSCEPTIBLE, "gamma"),)),
    "sirs": DiffusionModel("immunity wanes", (_RECOVER, _WANE)),
    "seir": DiffusionModel("a latent period, then lasting immunity", (_INCUBATE, _RECOVER), EXPOSED),
    "seirs": DiffusionModel(
        "a latent period, and immunity that wanes", (_INCUBATE, _RECOVER, _WANE), EXPOSED
    ),
    "sird": DiffusionModel("the infected recover or die", (_RECOVER, Move(INFECTED, DEAD, "mu"))),
    "ic": DiffusionModel("independent cascade: one try at each neighbour", spread="cascade"),
    "lt": DiffusionModel(
        "linear threshold: enough active neighbours", spread="threshold", defaults={"beta": 1.0}
    ),
}


def model_named(name: str) -> DiffusionModel:
    if not isinstance(name, str) or name not in MODELS:
        raise InputError(f"There is no diffusion model {name!r}. Choose from {', '.join(MODELS)}.")
    return MODELS[name]


@dataclass(frozen=True)
class Dynamics:
    """A model's name with its rates, each a probability per step."""

    model: str
    rates: Mapping[str, float]

    def __post_init__(self) -> None:
        rules = model_named(self.model)
        rates = {**rules.defaults, **self.rates}
        takes = f"The {self.model} model takes {', '.join(rules.rates)}"
        for name, value in rates.items():
            if name not in (*rules.rates, OUTSIDE):
                raise InputError(f"{takes}, and no {name}.")
            if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= value <= 1:
                raise InputError(f"{name} is a probability, so it must be from 0 to 1, not {value!r}.")
        if missing := [name for name in rules.rates if name not in rates]:
            raise InputError(f"{takes}. Give {' and '.join(missing)}.")
        object.__setattr__(self, "rates", {name: float(rates[name]) for name in RATES if name in rates})
        for state in rules.states:
            if self.leaving(state) > 1 + 1e-12:
                names = " and ".join(move.rate for move in rules.moves if move.before == state)
                raise InputError(f"{names} exclude each other, so they must add up to 1 or less.")

    @classmethod
    def of(cls, model: str | None, rates: Mapping[str, float]) -> Dynamics:
        """With no name, the first model that takes all of these rates."""
        if model is None:
            if not rates:
                raise InputError("Give the rates of the spread, such as beta and gamma.")
            own = rates.keys() - {OUTSIDE}
            model = next((name for name, rules in MODELS.items() if own <= set(rules.rates)), None)
            if model is None:
                raise InputError(f"No diffusion model takes all of {', '.join(map(str, rates))}.")
        return cls(model, rates)

    def __hash__(self) -> int:
        return hash((self.model, *self.rates.items()))

    @property
    def rules(self) -> DiffusionModel:
        return MODELS[self.model]

    @property
    def outside(self) -> float:
        return self.rates.get(OUTSIDE, 0.0)

    @property
    def ends(self) -> bool:
        """Whether a spread dies out by itself."""
        rules = self.rules
        fades = rules.spread != "contact" or (self.leaving(INFECTED) > 0 and not rules.reinfects)
        return fades and not self.outside

    def leaving(self, state: int) -> float:
        """The chance per step that a node leaves the state by itself."""
        return sum(self.rates[move.rate] for move in self.rules.moves if move.before == state)
