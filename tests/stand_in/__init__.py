"""A local stand-in for GitHub, and a way to run the real App against it."""
