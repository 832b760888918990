"""The errors this package raises on purpose. Each message is one line a user can act on."""


class GraphAgentsError(Exception):
    """Base of every error below; the command line prints these without a traceback."""


class InputError(GraphAgentsError, ValueError):
    """A file, argument or graph cannot be used as given, or is past a stated limit."""


class StoreError(GraphAgentsError):
    """A database could not be reached, refused the request, or timed out."""


class ModelError(GraphAgentsError):
    """A model could not be loaded or called."""


class BudgetExceededError(GraphAgentsError):
    """The next call would pass the budget, so it was not made."""
