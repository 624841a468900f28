import threading

import pytest

from ccrep_core.inference.scheduler import BusyError, Scheduler


class Worker:
    """Holds the first batch until released, so that the others queue up behind it."""

    def __init__(self, **options):
        self.batches, self.started, self.released = [], threading.Event(), threading.Event()
        self.scheduler = Scheduler(self.run, **options)
        self.scheduler.submit("first", "first", interactive=True)
        self.started.wait()

    def run(self, group, jobs):
        self.started.set()
        self.released.wait()
        self.batches.append(list(jobs))
        if len(jobs) > 2 or "huge" in jobs:
            raise MemoryError
        return [job.upper() for job in jobs]


def test_interactive_jobs_go_first_and_together():
    worker = Worker()
    background = worker.scheduler.submit("review", "old", interactive=False)
    for job in "ab":
        worker.scheduler.submit("review", job, interactive=True)
    worker.released.set()
    assert background.result(10) == "OLD"
    assert worker.batches[1:] == [["a", "b"], ["old"]]


def test_running_out_of_memory_splits_the_batch_and_fails_only_the_job_to_blame():
    worker = Worker()
    jobs = [worker.scheduler.submit("review", job, interactive=True) for job in ["huge", *"abcd"]]
    worker.released.set()
    assert [job.result(10) for job in jobs[1:]] == list("ABCD")
    assert isinstance(jobs[0].exception(10), MemoryError)


def test_background_work_cannot_fill_the_queue():
    worker = Worker(capacity=2)
    for interactive in (False, True):
        worker.scheduler.submit("review", "a", interactive=interactive)
        with pytest.raises(BusyError):
            worker.scheduler.submit("review", "b", interactive=interactive)


def test_the_first_of_a_batch_does_not_wait_for_the_last():
    queued, first_is_answered = threading.Event(), threading.Event()

    def run(group, jobs):
        for job in jobs:
            (first_is_answered if job == "last" else queued).wait()
            yield job

    scheduler, names = Scheduler(run), ("gate", "first", "last")
    _, first, last = (scheduler.submit(j == "gate", j, interactive=True) for j in names)
    queued.set()
    assert (first.result(10), last.done()) == ("first", False)
    first_is_answered.set()
    assert last.result(10) == "last"
