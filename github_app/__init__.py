"""The self-hosted GitHub App: one comment and one check run on each pull request."""
