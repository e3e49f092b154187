"""Probes for a supervisor or a load balancer."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection as database
from django.http import HttpRequest, HttpResponse, JsonResponse

from core.tasks import broker
from gateway.api.errors import http_problem
from gateway.home import is_full
from jobs.models import Sweep
from worker.heartbeat import workers_have_this_key

DEADLINE_SECONDS = 5

Answers = dict[str, bool | float | None]


class Probe:
    """A question to a service that may hang. It takes one thread, however many requests wait for the answer."""

    def __init__(self, ask: Callable[[], Answers], *checks: str) -> None:
        self.checks = checks
        self._ask = ask
        self._lock = threading.Lock()
        self._latest: Future[Answers] | None = None

    def start(self) -> Future[Answers]:
        with self._lock:
            if self._latest is None or self._latest.done():
                self._latest = Future()
                # Not an executor's thread, for which the process would wait at its exit.
                threading.Thread(target=self._answer, args=[self._latest], daemon=True).start()
            return self._latest

    def _answer(self, future: Future[Answers]) -> None:
        try:
            future.set_result(self._ask())
        except Exception as error:  # the request raises it
            future.set_exception(error)


def healthz(request: HttpRequest) -> JsonResponse:
    """Answer as long as the web process runs."""
    return JsonResponse({"ok": True})


def readyz(request: HttpRequest) -> HttpResponse:
    """Run all checks, or those that `?only=` names. One that has no answer by the deadline has failed."""
    known = [check for probe in PROBES for check in probe.checks]
    asked = [name for names in request.GET.getlist("only") for name in names.split(",")] or known
    if not set(asked) <= set(known):
        return http_problem(400, "`only` names an unknown check.", f"Choose from {', '.join(known)}.")
    futures = [probe.start() for probe in PROBES if set(probe.checks) & set(asked)]
    # Without the database the keys cannot be compared, which is no sign that they differ.
    answers: Answers = dict.fromkeys(known, False) | {"secret_key": None, "sweep_age_seconds": None}
    for future in wait(futures, DEADLINE_SECONDS).done:
        answers |= future.result()
    ok = all(answers[name] for name in asked)
    shown = [*asked, "sweep_age_seconds"] if "worker" in asked else asked
    return JsonResponse({"ok": ok, **{name: answers[name] for name in shown}}, status=200 if ok else 503)


def broker_answers() -> bool:
    try:
        with broker().connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except Exception:  # each broker has errors of its own
        return False
    return True


def _ask_database() -> Answers:
    try:
        age = Sweep.age_seconds()
        same_key = workers_have_this_key()
    except DatabaseError:
        return {}
    finally:
        database.close()
    return {"database": True, "worker": Sweep.is_fresh(age), "secret_key": same_key, "sweep_age_seconds": age}


PROBES = [
    Probe(_ask_database, "database", "worker", "secret_key"),
    Probe(lambda: {"broker": broker_answers()}, "broker"),
    Probe(lambda: {"data_folder": not is_full(settings.HOME)}, "data_folder"),
]
