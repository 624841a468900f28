"""The one error that front ends show to users."""


class CcrepError(Exception):
    """The job cannot be done. The text is one line: the cause, then the remedy."""


def without_json_path(error: Exception) -> str:
    """msgspec calls a field `$.name`, which users know as `name`."""
    return str(error).replace("`$.", "`")
