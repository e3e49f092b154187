"""Batches, resubmits, labels and cancelling by filter."""

from typing import Any

from django_filters.utils import translate_validation
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from core.codes import InputCode
from core.errors import Malformed, Problem
from core.validation import validate
from gateway.api import examples
from gateway.api.authentication import caller
from gateway.api.bodies import body
from gateway.api.jobs.idempotency import KEY, key_of
from gateway.api.jobs.serializers import JobFilter, JobSerializer
from gateway.api.pagination import refuse_unknown
from gateway.api.serializers import ResponseSerializer
from jobs.control.actions import cancel_all
from jobs.control.labels import relabel
from jobs.models import Job
from jobs.schemas import Batch, JobChanges, LabelChanges
from jobs.submission.bulk import submit_batch
from jobs.submission.resubmit import payload_of, resubmit
from sites.specs.job import JobSpec


class BatchResultSerializer(ResponseSerializer):
    results = JobSerializer(many=True, help_text="In the order sent.")


class SentJob(BaseModel):
    """What was sent."""

    request: JobSpec = Field(description="It can be posted to `/jobs` as it is. It lacks the secrets.")
    secrets: list[str] = Field(description="The names of the secret variables.")
    directives: list[str] = Field(description="The scheduler's options.")


class CancelsSerializer(ResponseSerializer):
    cancelled = serializers.IntegerField(help_text="Jobs that have ended in the gateway.")
    requested = serializers.IntegerField(help_text="Jobs whose cancellation was passed on to the cluster.")


class WhoseSerializer(ResponseSerializer):
    everyone = serializers.BooleanField(default=False, help_text="Also the jobs of others that you may cancel.")


class BulkActions(GenericViewSet[Job]):
    @extend_schema(request=Batch, responses={202: BatchResultSerializer}, parameters=[KEY], examples=[examples.BATCH])
    @action(detail=False, methods=["post"])
    def bulk(self, request: Request) -> Response:
        """Submit up to 1,000 jobs, all or none. An error's `field` has the index of its job."""
        jobs = submit_batch(sender=caller(request), batch=validate(Batch, body(request)), key=key_of(request))
        return Response(BatchResultSerializer({"results": jobs}).data, status=202)

    @extend_schema(responses=SentJob)
    @action(detail=True, url_path="request")
    def as_sent(self, request: Request, pk: str) -> Response:
        """Show what was sent, and what the job depends on."""
        payload = payload_of(self.get_object())
        sent = {"request": payload.as_sent, "secrets": sorted(payload.secrets), "directives": payload.directives}
        return Response(sent)

    @extend_schema(request=JobChanges, responses={202: JobSerializer}, parameters=[KEY], examples=[examples.LONGER])
    @action(detail=True, methods=["post"])
    def resubmit(self, request: Request, pk: str) -> Response:
        """Submit the job again, as a new one of yours, with any changes. An unfinished one needs `replace`."""
        old = self.get_object()
        changes = validate(JobChanges, body(request))
        job = resubmit(job=old, sender=caller(request), changes=changes, key=key_of(request))
        return Response(JobSerializer(job).data, status=202, headers={"Location": f"/api/v1/jobs/{job.pk}"})

    @extend_schema(request=LabelChanges, responses=JobSerializer, examples=[examples.LABELS])
    @action(detail=True, methods=["post"])
    def labels(self, request: Request, pk: str) -> Response:
        """Set or remove labels, in any state."""
        job = self.get_object()
        relabel(job=job, actor=caller(request), changes=validate(LabelChanges, body(request)))
        return Response(JobSerializer(job).data)

    @extend_schema(
        operation_id="jobs_cancel_matching",
        request=None,
        responses={202: CancelsSerializer},
        parameters=[WhoseSerializer],
        filters=True,
    )
    @action(detail=False, methods=["post"], url_path="cancel")
    def cancel_matching(self, request: Request) -> Response:
        """Cancel your unfinished jobs that match the filters, of which there must be at least one."""
        _require_filters(request)
        whose = WhoseSerializer(data=request.query_params.dict())
        whose.is_valid(raise_exception=True)
        chosen: Any = JobFilter(request.query_params, self.get_queryset())
        if not chosen.is_valid():
            raise translate_validation(chosen.errors)
        cancels = cancel_all(jobs=chosen.qs, actor=caller(request), **whose.validated_data)
        return Response(CancelsSerializer(cancels).data, status=202)


def _require_filters(request: Request) -> None:
    """Refuse missing or empty filters. One that was ignored would cancel more than was meant."""
    filters = list(JobFilter.base_filters)
    query = request.query_params
    refuse_unknown(request, [*filters, "everyone"])
    if body(request) != {}:
        fix = "Put the filters into the query, as in ?label=sweep=lr."
        raise Malformed(Problem(InputCode.UNKNOWN_FIELD, "This route takes no body.", fix))
    for name, values in query.lists():
        if not all(value.strip() for value in values):
            raise Malformed(Problem(InputCode.INVALID_VALUE, "The value is empty.", "Give one.", name))
    if not query.keys() & filters:
        fix = f"Give at least one of: {', '.join(filters)}."
        raise Malformed(Problem(InputCode.MISSING_FIELD, "No filter says which jobs to cancel.", fix))
