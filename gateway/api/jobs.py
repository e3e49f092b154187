"""/jobs."""

from contextlib import suppress
from typing import Any, cast

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ReadOnlyModelViewSet

from accounts.shapes import Note
from gateway.api import examples
from gateway.api.authentication import caller
from gateway.api.bodies import body
from gateway.api.job_files import JobFiles
from gateway.api.job_shapes import SHOWN_COLUMNS, JobFilter, JobSerializer, VerdictSerializer, WaitSerializer, shown
from gateway.api.job_tasks import JobTasks
from gateway.api.job_usage import JobUsage
from gateway.api.keys import KEY, key_of
from gateway.api.lists import read_query
from gateway.api.many_jobs import ManyJobs
from gateway.api.terminals import Terminals
from jobs import accepting, orders
from jobs.approvals import approve_job, reject_job
from jobs.checking import jobs_for
from jobs.listing import Listing
from jobs.models import Job
from jobs.prospects import Prospect, prospect_of
from jobs.waiting import wait_for_change
from sites.problems import Refusal
from sites.spec import JobSpec
from sites.validation import validate
from sites.verdict import Verdict

_SHOWN = Job.objects.only(*SHOWN_COLUMNS)


class Jobs(JobFiles, JobTasks, JobUsage, ManyJobs, Terminals, ReadOnlyModelViewSet[Job]):
    """The jobs of your accounts, newest first. An administrator sees the sites' too. Reads never reach the cluster."""

    queryset = Job.objects.none()
    serializer_class = JobSerializer
    filterset_class = JobFilter

    def get_queryset(self) -> QuerySet[Job]:
        return jobs_for(caller(self.request))

    def paginate_queryset(self, queryset: Any) -> Any:
        return super().paginate_queryset(cast(Any, Listing(queryset, caller(self.request))))

    @extend_schema(parameters=[WaitSerializer])
    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """A job. With `wait`, the reply comes as soon as its state changes, and at once if it has ended."""
        job = self._to_show()
        if request.query_params:
            query = read_query(request, WaitSerializer)
            seconds, known = query["wait"], query.get("state", job.state)
            if seconds > 0 and job.state == known and not job.is_final:
                wait_for_change(job, caller(request), seconds)
                job = self._to_show()
        return Response(shown(job))

    @extend_schema(
        request=JobSpec, responses={202: JobSerializer}, parameters=[KEY], examples=[examples.JOB, examples.OWN_SCRIPT]
    )
    def create(self, request: Request) -> Response:
        """Submit a job. Once this has answered 202, the job is not lost and does not run twice."""
        job = accepting.accept(sender=caller(request), spec=validate(JobSpec, body(request)), key=key_of(request))
        return Response(shown(job), status=202, headers={"Location": f"/api/v1/jobs/{job.pk}"})

    @extend_schema(request=JobSpec, responses=VerdictSerializer, examples=[examples.JOB, examples.OWN_SCRIPT])
    @action(detail=False, methods=["post"])
    def check(self, request: Request) -> Response:
        """Check a job without submitting it. A job that would be refused gets 200 too, with `ok` false."""
        data = body(request)
        try:
            prospect = prospect_of(sender=caller(request), spec=validate(JobSpec, data))
        except Refusal as refusal:
            prospect = Prospect(Verdict(list(refusal.problems), []))
        return Response(VerdictSerializer(prospect).data)

    @extend_schema(request=None, responses={200: JobSerializer, 202: JobSerializer})
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Cancel a job. 202 means that the order is stored: the state is `cancelled` only once the job is gone."""
        job = self.get_object()
        orders.cancel(job=job, actor=caller(request))
        return Response(shown(job), status=200 if job.is_final else 202)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def hold(self, request: Request, pk: str) -> Response:
        """Keep a waiting job from starting."""
        return self._set_hold(on_hold=True)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def release(self, request: Request, pk: str) -> Response:
        """Let a held job start."""
        return self._set_hold(on_hold=False)

    @extend_schema(request=Note)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, pk: str) -> Response:
        """As an administrator, let a job that is `awaiting_approval` go on."""
        approve_job(job=self.get_object(), admin=caller(request), note=validate(Note, body(request)).note)
        return self.retrieve(request)

    @extend_schema(request=Note)
    @action(detail=True, methods=["post"])
    def reject(self, request: Request, pk: str) -> Response:
        """As an administrator, turn down a job that is `awaiting_approval`."""
        reject_job(job=self.get_object(), admin=caller(request), note=validate(Note, body(request)).note)
        return self.retrieve(request)

    def _to_show(self) -> Job:
        """Most reads are of one's own job, for which a much plainer query will do."""
        user = caller(self.request)
        with suppress(Job.DoesNotExist, ValidationError):
            job = _SHOWN.get(pk=self.kwargs["pk"])
            if job.owner_id == user.pk and user.only_account in (None, job.account_id):
                job.owner = user
                return job
        return self.get_object()

    def _set_hold(self, *, on_hold: bool) -> Response:
        job = self.get_object()
        orders.set_hold(job=job, actor=caller(self.request), on_hold=on_hold)
        return Response(shown(job), status=202)
