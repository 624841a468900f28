"""Sizes past which ccrep refuses. Each is above real use."""

MAX_DIFF_BYTES = 256 << 20
MAX_FILES = 200_000
MAX_REQUEST_BYTES = 32 << 20
MAX_SUGGESTIONS = 20
