"""The workflows over HTTP, and the page that shows them."""

from graphwright.server.factory import create_app
from graphwright.server.limits import ServerLimits

__all__ = ["ServerLimits", "create_app"]
