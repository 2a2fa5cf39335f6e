"""Language models behind one interface. Heavy libraries are imported when a model needs them."""

from graphwright.agents.models.files import DEFAULT_LOCAL
from graphwright.agents.models.loading import ModelSpec, load_model, resolve_spec

__all__ = ["DEFAULT_LOCAL", "ModelSpec", "load_model", "resolve_spec"]
