"""The one way that ccrep sends anything to a server, which the user has named."""

import http.client
import urllib.error
import urllib.request

from ccrep_core.errors import CcrepError

_SECONDS_TO_ANSWER = 300


def post_json(url: str, body: bytes, token: str | None) -> bytes:
    headers = {"Content-Type": "application/json"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    # No handler for redirects or for plain HTTP proxies: either would show code to another host.
    opener = urllib.request.OpenerDirector()
    secure_proxies = {k: v for k, v in urllib.request.getproxies().items() if k == "https"}
    for handler in (
        urllib.request.ProxyHandler(secure_proxies),
        urllib.request.HTTPHandler(),
        urllib.request.HTTPSHandler(),
    ):
        opener.add_handler(handler)
    try:
        with opener.open(
            urllib.request.Request(url, body, headers), None, _SECONDS_TO_ANSWER
        ) as reply:
            if reply.status == http.HTTPStatus.OK:
                return reply.read()
            remedy = (
                "check its token" if reply.status in (401, 403) else "check its address and log"
            )
            raise CcrepError(f"{url} answered {reply.status} {reply.reason}; {remedy}")
    except (OSError, http.client.HTTPException) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        raise CcrepError(f"cannot reach {url} ({cause}); check that it is running") from None
