"""ccrep learns what a code change means. `ccrep_core.service` is the public API."""

__version__ = "0.1.0"
