"""/sites."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ReadOnlyModelViewSet

from accounts.schemas import TermsAcceptance
from accounts.users.terms import accept_terms
from core.validation import validate
from gateway.api.authentication import OpenToAccountTokens, caller
from gateway.api.bodies import body
from gateway.api.serializers import ResponseSerializer
from jobs.availability import node_snapshots
from sites.models import Site
from sites.profiles.public import public_part
from sites.schedulers.nodes import NodeState
from sites.schedulers.registry import SCHEDULERS


class MaintenanceSerializer(ResponseSerializer):
    """A window in which new jobs wait in the gateway."""

    starts_at = serializers.DateTimeField()
    ends_at = serializers.DateTimeField()
    note = serializers.CharField(allow_blank=True)


class GpuStockSerializer(ResponseSerializer):
    """GPUs of one model."""

    model = serializers.CharField(help_text="The profile's name for it, or else the scheduler's.")
    memory_mib = serializers.IntegerField(allow_null=True, help_text="Of each.")
    total = serializers.IntegerField()
    free = serializers.IntegerField(allow_null=True, help_text="Null if the scheduler does not say.")


class CardSerializer(ResponseSerializer):
    """What a Grid Engine load sensor reports of one GPU."""

    name = serializers.CharField(allow_blank=True)
    memory_free_mib = serializers.IntegerField(allow_null=True)
    percent = serializers.IntegerField(allow_null=True)
    processes = serializers.IntegerField(allow_null=True)


class NodeSerializer(ResponseSerializer):
    """Nothing is free on a node that is not up."""

    name = serializers.CharField()
    state = serializers.ChoiceField([state.value for state in NodeState])
    queues = serializers.ListField(child=serializers.CharField())
    cpus = serializers.IntegerField()
    cpus_free = serializers.IntegerField()
    memory_mib = serializers.IntegerField()
    memory_free_mib = serializers.IntegerField()
    gpus = GpuStockSerializer(many=True)
    cards = CardSerializer(many=True)


class AvailabilitySerializer(ResponseSerializer):
    gpus = GpuStockSerializer(many=True)
    nodes = NodeSerializer(many=True)
    measured_at = serializers.DateTimeField(allow_null=True, help_text="Null if the cluster has never answered.")
    age_seconds = serializers.IntegerField(allow_null=True)
    maintenance = MaintenanceSerializer(source="site.coming_windows", many=True)


class SiteSerializer(ResponseSerializer):
    name = serializers.CharField()
    title = serializers.CharField(source="profile.title", allow_blank=True)
    scheduler = serializers.ChoiceField(list(SCHEDULERS), source="profile.scheduler")
    health = serializers.ChoiceField(["ok", "degraded", "unreachable"], help_text="As of the latest login and poll.")
    polled_at = serializers.DateTimeField(allow_null=True, help_text="A site is polled only while it has jobs.")
    maintenance = MaintenanceSerializer(source="coming_windows", many=True, help_text="Those that have not ended.")
    profile = serializers.SerializerMethodField(
        help_text="The offer and the rules: the keys that `docs/profiles.md` calls public."
    )

    @extend_schema_field(serializers.DictField)
    def get_profile(self, site: Site) -> dict[str, Any]:
        return public_part(site.profile)


class Sites(OpenToAccountTokens, ReadOnlyModelViewSet[Site]):
    """The clusters, with what they offer and allow."""

    queryset = Site.objects.in_service().prefetch_related("login_statuses", "windows")
    serializer_class = SiteSerializer
    lookup_field = "name"
    lookup_value_regex = "[a-z0-9_-]+"
    ordering = "name"

    @extend_schema(responses=AvailabilitySerializer)
    @action(detail=True)
    def availability(self, request: Request, name: str) -> Response:
        """Show total and free GPUs by model, and each node. It comes from a cache, and says how old it is."""
        site = self.get_object()
        return Response(AvailabilitySerializer(node_snapshots([site])[site.pk]).data)

    @extend_schema(request=TermsAcceptance, responses={204: None})
    @action(detail=True, methods=["post"], url_path="accept-terms", allows_account_token=False)
    def accept_terms(self, request: Request, name: str) -> Response:
        """Accept the terms in `profile.accounts.terms`. Only people whose accounts were imported need this."""
        site = self.get_object()
        accept_terms(user=caller(request), site=site, version=validate(TermsAcceptance, body(request)).terms_version)
        return Response(status=204)
