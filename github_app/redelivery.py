"""Asks GitHub for the deliveries that never arrived. It does not send them again by itself."""

from datetime import UTC, datetime, timedelta
from http import HTTPStatus

from github.HookDelivery import HookDeliverySummary
from github.PaginatedList import PaginatedList

from github_app.api import App

_KEPT_BY_GITHUB = timedelta(days=3)
_FINAL_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


def redeliver_missed(app: App) -> int:
    requester, oldest = app.as_itself().requester, datetime.now(UTC) - _KEPT_BY_GITHUB
    missed: dict[str, int] = {}
    answered = set()
    for attempt in PaginatedList(HookDeliverySummary, requester, "/app/hook/deliveries", None):
        if attempt.delivered_at and attempt.delivered_at < oldest:
            break
        status = attempt.status_code or 0
        if status // 100 == 2 or status in _FINAL_REFUSALS:
            answered.add(attempt.guid)
        elif attempt.guid and attempt.id:
            missed.setdefault(attempt.guid, attempt.id)
    wanted = [missed[guid] for guid in reversed(missed) if guid not in answered]
    for delivery in wanted:
        requester.requestJsonAndCheck("POST", f"/app/hook/deliveries/{delivery}/attempts")
    return len(wanted)
