"""/usage and /demand."""

from typing import Any

from django.conf import settings
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.permissions import filter_administered, require_admin
from accounts.site_lookup import site_named
from gateway.api.authentication import ForAdministrators, caller
from gateway.api.pagination import read_query
from gateway.api.serializers import ResponseSerializer
from gateway.downloads import csv_download
from jobs.usage.demand_report import demand_on
from jobs.usage.rollup import EPOCH
from jobs.usage.usage_report import GROUPINGS, Report, usage_report
from sites.models import Site


class UsageQuery(serializers.Serializer[None]):
    to = serializers.DateField(required=False, help_text="The last day. By default, today.")
    by = serializers.CharField(default="account", help_text=f"Some of {', '.join(GROUPINGS)}, split by commas.")

    def get_fields(self) -> dict[str, Any]:
        first = serializers.DateField(required=False, help_text="The first day. By default, 1 January of that year.")
        return {"from": first} | super().get_fields()


class UsageRowSerializer(ResponseSerializer):
    """A row has the labels that `by` asks for. Null means that none is known."""

    institute = serializers.CharField(required=False, allow_null=True)
    tutor = serializers.CharField(required=False, allow_null=True)
    account = serializers.UUIDField(required=False)
    project = serializers.CharField(required=False)
    user = serializers.CharField(required=False)
    name = serializers.CharField(required=False, allow_null=True)
    site = serializers.CharField(required=False)
    month = serializers.CharField(required=False, help_text="Such as 2027-03.")
    jobs = serializers.IntegerField(help_text="That started in the period.")
    gpu_hours = serializers.FloatField(help_text="That fall into the period, with those of jobs that still run.")


class UsageReportSerializer(ResponseSerializer):
    first_day = serializers.DateField()
    last_day = serializers.DateField()
    time_zone = serializers.CharField()
    jobs = serializers.IntegerField()
    gpu_hours = serializers.FloatField()
    rows = UsageRowSerializer(many=True)


def _report(request: Request) -> Report:
    query = read_query(request, UsageQuery)
    by = query["by"].lower().replace(",", " ").split()
    return usage_report(caller(request), first=query.get("from"), last=query.get("to"), by=by)


class Usage(APIView):
    @extend_schema(parameters=[UsageQuery], responses=UsageReportSerializer)
    def get(self, request: Request) -> Response:
        """Show who used how many GPU hours: in your own jobs, and in accounts that you own, tutor or administer."""
        report = _report(request)
        period = {"first_day": report.first, "last_day": report.last, "time_zone": settings.TIME_ZONE}
        # The serializer would add the labels that were not asked for, as null.
        return Response(period | report.total.as_json() | {"rows": [row.as_json() for row in report.rows]})


class UsageAsCsv(APIView):
    @extend_schema(parameters=[UsageQuery], responses={(200, "text/csv"): OpenApiTypes.STR}, operation_id="usage_csv")
    def get(self, request: Request) -> HttpResponse:
        """Download the rows of /usage as CSV."""
        report = _report(request)
        return csv_download(report.as_csv(), f"usage-{report.first}-to-{report.last}")


class DemandQuery(serializers.Serializer[None]):
    site = serializers.CharField(required=False, help_text="By default, all of yours.")
    since = serializers.DateField(required=False, help_text="A day in UTC. By default, all time.")


class DemandRowSerializer(ResponseSerializer):
    label = serializers.CharField()  # type: ignore[assignment]
    classes = serializers.IntegerField(help_text="Job classes that were asked for.")
    jobs = serializers.IntegerField()
    gpu_hours = serializers.FloatField()
    measured_gpu_hours = serializers.FloatField()
    idle_gpu_hours = serializers.FloatField(allow_null=True)
    mean_wait_seconds = serializers.IntegerField(allow_null=True)
    longest_wait_seconds = serializers.IntegerField(allow_null=True)


class DemandSerializer(ResponseSerializer):
    total = DemandRowSerializer()
    by_gpus = DemandRowSerializer(many=True, source="gpus.rows")
    by_gpu_memory = DemandRowSerializer(many=True, source="gpu_memory.rows")
    by_memory = DemandRowSerializer(many=True, source="memory.rows")
    by_account = DemandRowSerializer(many=True, source="accounts")


class Demand(ForAdministrators, APIView):
    @extend_schema(parameters=[DemandQuery], responses=DemandSerializer)
    def get(self, request: Request) -> Response:
        """Show what requests asked for, beside what jobs used and how long they waited. For administrators."""
        query = read_query(request, DemandQuery)
        sites = list(filter_administered(Site.objects.all(), caller(request), "pk"))
        if "site" in query:
            sites = [site_named(query["site"], or_retired=True)]
            require_admin(caller(request), sites[0].pk)
        return Response(DemandSerializer(demand_on(sites, since=max(EPOCH, query.get("since", EPOCH)))).data)
