"""The inference process over HTTP, for a team's GPU host."""

import hmac
from http import HTTPStatus

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ccrep_core import __version__
from ccrep_core.inference.dispatch import Dispatcher
from ccrep_core.inference.protocol import VERSION, Setup
from ccrep_core.limits import MAX_REQUEST_BYTES


def create_app(setup: Setup, token: str) -> Starlette:
    dispatcher = Dispatcher(setup)
    expected = f"Bearer {token}".encode()

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok", "version": __version__, "protocol": VERSION})

    async def infer(request: Request) -> Response:
        given = request.headers.get("Authorization", "").encode("latin-1")
        if not hmac.compare_digest(given, expected):
            return Response(status_code=HTTPStatus.UNAUTHORIZED)
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                return Response(status_code=HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        reply = await run_in_threadpool(dispatcher.handle, bytes(body))
        return Response(reply, media_type="application/json")

    return Starlette(routes=[Route("/health", health), Route("/infer", infer, methods=["POST"])])
