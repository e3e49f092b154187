"""Starting an app, and opening it."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView
from rest_framework.viewsets import GenericViewSet

from accounts.models import Token
from core.validation import validate
from gateway.api import examples
from gateway.api.authentication import OpenToAccountTokens, caller
from gateway.api.bodies import body
from gateway.api.jobs.idempotency import KEY, key_of
from gateway.api.jobs.serializers import JobSerializer, job_as_json
from gateway.api.serializers import ResponseSerializer
from jobs.interactive.access import Credential
from jobs.interactive.apps import AppSpec, start_app
from jobs.interactive.tickets import app_url, issue_ticket
from jobs.models import Job


class AppLinkSerializer(ResponseSerializer):
    origin = serializers.CharField(
        allow_null=True, help_text="The app's own, which also takes your token. Null without a wildcard name."
    )
    path = serializers.CharField(help_text="There, it lets one browser in, within a minute.")


class Apps(OpenToAccountTokens, APIView):
    @extend_schema(
        operation_id="apps_start",
        request=AppSpec,
        responses={202: JobSerializer},
        parameters=[KEY],
        examples=[examples.APP],
    )
    def post(self, request: Request) -> Response:
        """Start an app, such as JupyterLab, as a job. A site's profile lists its `apps`."""
        job = start_app(sender=caller(request), spec=validate(AppSpec, body(request)), key=key_of(request))
        return Response(job_as_json(job), status=202, headers={"Location": f"/api/v1/jobs/{job.pk}"})


class OpenApp(GenericViewSet[Job]):
    @extend_schema(request=None, responses=AppLinkSerializer)
    @action(detail=True, methods=["post"])
    def open(self, request: Request, pk: str) -> Response:
        """Get a link into your own running app. It stops working when this token does."""
        job = self.get_object()
        if isinstance(request.auth, Token):
            credential = Credential.of_token(request.auth)
        else:
            credential = Credential.of_session(caller(request), request.session.session_key or "")
        return Response({"origin": app_url(job.pk), "path": issue_ticket(credential, job.pk)})
