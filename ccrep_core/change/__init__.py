"""What was edited: git and patch files become one `Change`."""
