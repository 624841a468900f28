"""The work that deliveries ask for. These are stored in the queue, so their JSON is a format.

A job names what to look at, never what it looked like: it reads the current state from GitHub when
it runs. That is what makes duplicate, late and out-of-order deliveries harmless.
"""

from msgspec import Struct


class Pull(Struct, frozen=True):
    installation: int
    repository_id: int
    repository: str
    number: int


class ReviewJob(Struct, frozen=True, tag="review"):
    pull: Pull

    @property
    def lane(self) -> str:
        """Jobs in one lane run one at a time."""
        return f"review-{self.pull.repository_id}-{self.pull.number}"


class CommandJob(Struct, frozen=True, tag="command"):
    """`user` wrote `/ccrep`, and may or may not have write access."""

    pull: Pull
    user: str

    @property
    def lane(self) -> str:
        return f"command-{self.pull.repository_id}-{self.pull.number}"


class ForgetJob(Struct, frozen=True, tag="forget"):
    """None stands for every repository of the installation."""

    installation: int
    repository_ids: tuple[int, ...] | None

    @property
    def lane(self) -> str:
        return f"forget-{self.installation}"


Job = ReviewJob | CommandJob | ForgetJob
