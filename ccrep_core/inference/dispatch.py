"""Turns a request's bytes into a reply's, the same for the local socket and for HTTP."""

import logging

import msgspec

from ccrep_core.errors import CcrepError
from ccrep_core.inference.protocol import VERSION, Failure, Reply, Request, Setup
from ccrep_core.inference.scheduler import BusyError, Scheduler
from ccrep_core.inference.shelf import run_batch
from ccrep_core.models.engine import UnpreparedError

_log = logging.getLogger(__name__)


class _Versioned(msgspec.Struct):
    version: int


class Dispatcher:
    """With a `setup` of its own it ignores the one in each request."""

    def __init__(self, setup: Setup | None = None) -> None:
        self._setup = setup
        self._scheduler = Scheduler(lambda group, jobs: run_batch(group[0], jobs))

    def handle(self, body: bytes) -> bytes:
        """Blocks until the answer is ready, and never raises."""
        try:
            return msgspec.json.encode(Reply(result=self._answer(body)))
        except (msgspec.DecodeError, RecursionError) as error:
            failure = Failure("refused", f"the request is not valid: {error}")
        except BusyError as error:
            failure = Failure("busy", str(error))
        except UnpreparedError as error:
            failure = Failure("unprepared", str(error))
        except CcrepError as error:
            failure = Failure("failed", str(error))
        except Exception as error:
            _log.exception("A request failed")
            failure = Failure(
                "failed", f"the model failed ({type(error).__name__}); run `ccrep doctor`"
            )
        return msgspec.json.encode(Reply(failure=failure))

    def _answer(self, body: bytes) -> object:
        version = msgspec.json.decode(body, type=_Versioned).version
        if version != VERSION:
            raise CcrepError(
                f"the inference process speaks protocol {VERSION} and this client {version};"
                " upgrade the older one and restart it"
            )
        request = msgspec.json.decode(body, type=Request)
        group = self._setup or request.setup, type(request.job)
        return self._scheduler.submit(group, request.job, interactive=request.interactive).result()
