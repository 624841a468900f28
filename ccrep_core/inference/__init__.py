"""The process that holds the models, and its client. It never opens a repository."""
