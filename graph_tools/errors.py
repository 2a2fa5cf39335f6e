"""The errors that users see. Each message says what was wrong, where, and what to do next."""


class GraphwrightError(Exception):
    """A failure that is explained by its message alone."""


class InputError(GraphwrightError, ValueError):
    """A file, an argument or a program is wrong, and the user can mend it."""


class ProgramError(InputError):
    """A program cannot be parsed or does not fit the graph. A model gets it back as an observation."""


class ModelError(GraphwrightError):
    """A model cannot be loaded or reached, or its server refused the request."""
