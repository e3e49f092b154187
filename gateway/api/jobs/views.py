"""/jobs."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db import Error as DatabaseError
from django.db.models import QuerySet
from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ReadOnlyModelViewSet

from accounts.schemas import Note
from core.errors import Refusal, Unavailable
from core.validation import validate
from gateway.api import examples
from gateway.api.authentication import OpenToAccountTokens, caller
from gateway.api.bodies import body
from gateway.api.jobs.apps import OpenApp
from gateway.api.jobs.array_tasks import JobTasks
from gateway.api.jobs.bulk import BulkActions
from gateway.api.jobs.files import JobFiles
from gateway.api.jobs.idempotency import KEY, key_of
from gateway.api.jobs.serializers import (
    JobFilter,
    JobSerializer,
    SubmitQuerySerializer,
    VerdictSerializer,
    WaitSerializer,
    job_as_json,
)
from gateway.api.jobs.usage import JobUsage
from gateway.api.pagination import Pages, read_query
from jobs.control import actions
from jobs.control.approvals import approve_job, reject_job
from jobs.control.in_place import cancel_tasks, update_job
from jobs.control.lost_jobs import settle_lost
from jobs.listing import narrow_to_newest
from jobs.models import Job
from jobs.permissions import find_visible_job, visible_jobs
from jobs.schemas import Cancellation, JobUpdate, Settlement
from jobs.states import UNSENT, State
from jobs.submission import submit
from jobs.submission.dry_run import DryRun, dry_run
from jobs.tracking.long_poll import wait_while
from sites.specs.job import JobSpec
from sites.specs.verdict import Verdict


class JobPages(Pages):
    def get_ordering(self, request: Request, queryset: QuerySet[Any], view: Any) -> tuple[str, ...]:
        return ("-created_at", "-pk")

    def narrow(self, rows: QuerySet[Any], request: Request) -> QuerySet[Any]:
        cursor = self.decode_cursor(request)
        if cursor and cursor.reverse:
            raise ValueError("Only the next page is ever offered.")
        if cursor and cursor.position:
            rows = rows.filter(created_at__lt=cursor.position)
        skipped = cursor.offset if cursor else 0
        return narrow_to_newest(rows, caller(request), skipped + self.get_page_size(request) + 1)


class Jobs(OpenToAccountTokens, JobFiles, JobTasks, JobUsage, BulkActions, OpenApp, ReadOnlyModelViewSet[Job]):
    """The jobs of your accounts, newest first. An administrator sees the sites' too. Reads never reach the cluster."""

    queryset = Job.objects.none()
    serializer_class = JobSerializer
    filterset_class = JobFilter
    pagination_class = JobPages

    def get_queryset(self) -> QuerySet[Job]:
        return visible_jobs(caller(self.request))

    def get_object(self) -> Job:
        with suppress(ValueError):
            return self._job(UUID(self.kwargs["pk"]))
        raise Http404

    def _job(self, job_id: UUID) -> Job:
        if job := find_visible_job(caller(self.request), job_id):
            return job
        raise Http404

    @extend_schema(parameters=[WaitSerializer])
    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Show a job. With `wait`, the reply comes as soon as its state changes, and at once if it has ended."""
        job = self.get_object()
        if request.query_params:
            query = read_query(request, WaitSerializer)
            seconds = query["wait"]
            known = query.get("state", job.state)
            if seconds > 0 and job.state == known and not job.is_final:
                wait_while(job, [known], caller(request), seconds)
                job = self.get_object()
        return Response(job_as_json(job))

    @extend_schema(
        request=JobSpec,
        responses={202: JobSerializer},
        parameters=[KEY, SubmitQuerySerializer],
        examples=[examples.JOB, examples.OWN_SCRIPT],
    )
    def create(self, request: Request) -> Response:
        """Submit a job. Once this has answered 202, the job is not lost and does not run twice."""
        seconds = read_query(request, SubmitQuerySerializer)["wait"] if "wait" in request.query_params else 0
        job = submit.submit_job(sender=caller(request), spec=validate(JobSpec, body(request)), key=key_of(request))
        if seconds and job.state in UNSENT:
            with suppress(Unavailable, DatabaseError):  # the job is stored, which the reply must say in any case
                wait_while(job, UNSENT, caller(request), seconds)
                job = self._job(job.pk)
        return Response(job_as_json(job), status=202, headers={"Location": f"/api/v1/jobs/{job.pk}"})

    @extend_schema(request=JobSpec, responses=VerdictSerializer, examples=[examples.JOB, examples.OWN_SCRIPT])
    @action(detail=False, methods=["post"], changes_nothing=True)
    def check(self, request: Request) -> Response:
        """Check a job without submitting it. A job that would be refused gets 200 too, with `ok` false."""
        data = body(request)
        try:
            result = dry_run(sender=caller(request), spec=validate(JobSpec, data))
        except Refusal as refusal:
            result = DryRun(Verdict(list(refusal.problems), []))
        return Response(VerdictSerializer(result).data)

    @extend_schema(request=Cancellation, responses={200: JobSerializer, 202: JobSerializer})
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Cancel a job. 202 means that the request is stored: the state is `cancelled` only once the job is gone."""
        job = self.get_object()
        wanted = validate(Cancellation, body(request))
        if wanted.tasks:
            cancel_tasks(job=job, actor=caller(request), tasks=wanted.tasks)
        else:
            actions.cancel(job=job, actor=caller(request), note=wanted.note, descendants=wanted.descendants)
        return Response(job_as_json(job), status=200 if job.is_final else 202)

    @extend_schema(request=JobUpdate, examples=[examples.UPDATE])
    @action(detail=True, methods=["post"], url_path="update")
    def update_in_place(self, request: Request, pk: str) -> Response:
        """Change a waiting job's time limit or name. It is checked anew, and keeps its place in the queue."""
        job = self.get_object()
        update_job(job=job, actor=caller(request), update=validate(JobUpdate, body(request)))
        return Response(job_as_json(job))

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def hold(self, request: Request, pk: str) -> Response:
        """Keep a waiting job from starting. Of an array that is running, the waiting tasks are held."""
        return self._set_hold(on_hold=True)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def release(self, request: Request, pk: str) -> Response:
        """Let a held job start."""
        return self._set_hold(on_hold=False)

    @extend_schema(request=Note)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, pk: str) -> Response:
        """Approve a job that is `awaiting_approval`. For administrators."""
        approve_job(job=self.get_object(), admin=caller(request), note=validate(Note, body(request)).note)
        return self.retrieve(request)

    @extend_schema(request=Note)
    @action(detail=True, methods=["post"])
    def reject(self, request: Request, pk: str) -> Response:
        """Reject a job that is `awaiting_approval`. For administrators."""
        reject_job(job=self.get_object(), admin=caller(request), note=validate(Note, body(request)).note)
        return self.retrieve(request)

    @extend_schema(request=Settlement, examples=[examples.SETTLEMENT])
    @action(detail=True, methods=["post"])
    def settle(self, request: Request, pk: str) -> Response:
        """Enter the outcome of a job that is `lost`. For administrators."""
        job = self.get_object()
        settle_lost(job=job, admin=caller(request), outcome=State(validate(Settlement, body(request)).outcome))
        return self.retrieve(request)

    def _set_hold(self, *, on_hold: bool) -> Response:
        job = self.get_object()
        actions.set_hold(job=job, actor=caller(self.request), on_hold=on_hold)
        return Response(job_as_json(job), status=202)
