"""/maintenance-windows, /external-jobs and /status."""

from datetime import UTC, datetime
from typing import Annotated

from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from pydantic import AwareDatetime, Field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView
from rest_framework.viewsets import GenericViewSet, ReadOnlyModelViewSet

from accounts.permissions import filter_administered
from accounts.schemas import Note
from accounts.site_lookup import site_named
from core.validation import Name, validate
from gateway.api import examples
from gateway.api.authentication import ForAdministrators, caller
from gateway.api.bodies import body
from gateway.api.serializers import OptionalText, ResponseSerializer
from gateway.api.sites import MaintenanceSerializer
from gateway.monitoring.status import status_for
from jobs.control import maintenance
from jobs.models import ExternalJob
from sites.models import Maintenance

Moment = Annotated[AwareDatetime, Field(gt=datetime(2000, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))]


class NewWindow(Note):
    """A time in which a site's new jobs wait in the gateway. Everyone with an account there gets a mail."""

    site: Name
    starts_at: Moment | None = Field(None, description="With its zone. By default, now.")
    ends_at: Moment


class WindowSerializer(MaintenanceSerializer):
    id = serializers.IntegerField()
    site = serializers.CharField()


class Windows(ForAdministrators, ReadOnlyModelViewSet[Maintenance]):
    """Maintenance windows, the latest first. For administrators."""

    queryset = Maintenance.objects.none()
    serializer_class = WindowSerializer
    ordering = "-starts_at"

    def get_queryset(self) -> QuerySet[Maintenance]:
        return filter_administered(Maintenance.objects.select_related("site"), caller(self.request))

    @extend_schema(request=NewWindow, responses={201: WindowSerializer}, examples=[examples.WINDOW])
    def create(self, request: Request) -> Response:
        """Announce a window."""
        new = validate(NewWindow, body(request))
        starts_at = new.starts_at or timezone.now()
        window = Maintenance(site=site_named(new.site), starts_at=starts_at, ends_at=new.ends_at, note=new.note)
        maintenance.announce(window=window, admin=caller(request))
        return Response(WindowSerializer(window).data, status=201)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def end(self, request: Request, pk: str) -> Response:
        """End a window now, or call it off."""
        maintenance.end(window=self.get_object(), admin=caller(request))
        return self.retrieve(request)


class ExternalJobSerializer(ResponseSerializer):
    account = serializers.UUIDField(source="account_id")
    scheduler_job_id = serializers.CharField()
    seen_at = serializers.DateTimeField()


class ExternalJobs(ForAdministrators, mixins.ListModelMixin, GenericViewSet[ExternalJob]):
    """Jobs of service accounts that went past the gateway. For administrators."""

    queryset = ExternalJob.objects.none()
    serializer_class = ExternalJobSerializer
    ordering = "-seen_at"

    def get_queryset(self) -> QuerySet[ExternalJob]:
        return filter_administered(ExternalJob.objects.all(), caller(self.request), "account__site")


class NodeOutSerializer(ResponseSerializer):
    name = serializers.CharField()
    state = serializers.CharField()
    reason = serializers.CharField(allow_blank=True)


class SiteStatusSerializer(ResponseSerializer):
    name = serializers.CharField(source="site.name")
    health = serializers.CharField(source="site.health")
    troubles = serializers.ListField(child=serializers.CharField())
    nodes = serializers.IntegerField()
    nodes_out = NodeOutSerializer(many=True, help_text="Those that are down or drained.")
    nodes_measured_at = serializers.DateTimeField(allow_null=True)
    free_service_accounts = serializers.IntegerField(allow_null=True, help_text="Null without a pool.")


class MissingSetupSerializer(ResponseSerializer):
    detail = serializers.CharField()
    fix = serializers.CharField()


class GatewayStatusSerializer(ResponseSerializer):
    sites = SiteStatusSerializer(many=True)
    worker_runs = serializers.BooleanField()
    stuck_mails = serializers.IntegerField()
    mail_error = OptionalText()
    last_backup_at = serializers.DateTimeField(allow_null=True)
    missing_setup = MissingSetupSerializer(many=True)


class Status(ForAdministrators, APIView):
    @extend_schema(responses=GatewayStatusSerializer)
    def get(self, request: Request) -> Response:
        """Show the state of the sites, the worker, mail and backups. For administrators."""
        return Response(GatewayStatusSerializer(status_for(caller(request))).data)
