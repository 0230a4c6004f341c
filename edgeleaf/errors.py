"""Failures that reach the user as one message, with the cause and the remedy."""


class EdgeleafError(Exception):
    """A check failed or work could not go on."""

    exit_code = 1


class UsageError(EdgeleafError):
    """The command, a setting or the data cannot be used as given."""

    exit_code = 2


class UnreadablePhoto(EdgeleafError):
    """One photo cannot be decoded. The message is the reason, without the path."""
