"""The language server: suggestions, risk and style hints while a commit message is written."""
