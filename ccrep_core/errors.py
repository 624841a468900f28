"""The one error that front ends show to users."""


class CcrepError(Exception):
    """The job cannot be done. The text is one line: the cause, then the remedy."""
