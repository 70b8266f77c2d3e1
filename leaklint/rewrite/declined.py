"""How a rewrite gives up."""


class Declined(Exception):
    """The rewrite cannot be made. The message tells the user why."""
