"""A Celery task for each row of the table of due work."""

import logging
from collections.abc import Hashable
from functools import partial
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from core.prepared_queries import fetch
from sites.models import Site
from worker.app import app
from worker.bulkhead import Bulkhead
from worker.due_work import EVERY_FEW_SECONDS, EVERY_SWEEP, Work

log = logging.getLogger(__name__)

_bulkheads: dict[Hashable, Bulkhead] = {}


def run_task(work: Work, *arguments: Any) -> None:
    """Run a task within its site's share of the threads. Work on no site has a share for each kind."""
    bulkhead = _bulkheads.setdefault(arguments[0] if work.on_site else work.name, Bulkhead(work.threads))
    bulkhead.run((work.name, *arguments), partial(_call_service, work, arguments))


def _call_service(work: Work, arguments: tuple[Any, ...]) -> None:
    log.debug("Running the task %s for %s", work.name, list(arguments))
    try:
        if work.on_site:
            for site in fetch(_site_in_service, arguments[0]):
                work.service(site, *arguments[1:])
        else:
            work.service(*arguments)
    finally:
        connection.close()


def _site_in_service(site_id: int) -> QuerySet[Site]:
    return Site.objects.in_service().filter(pk=site_id)


def _register(work: Work) -> None:
    @app.task(name=work.name)
    def task(*arguments: Any) -> None:
        run_task(work, *arguments)


for row in [*EVERY_SWEEP, *EVERY_FEW_SECONDS]:
    _register(row)
