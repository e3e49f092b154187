"""/account-imports and /account-exports."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.imports.sheet import export_accounts, read_sheet
from accounts.imports.store import import_accounts, preview_import
from accounts.permissions import require_admin
from accounts.site_lookup import site_named_or_only
from core.validation import Name, StrictModel, Text, validate
from gateway.api import examples
from gateway.api.authentication import ForAdministrators, caller
from gateway.api.bodies import body
from gateway.api.pagination import read_query
from gateway.api.serializers import ResponseSerializer
from gateway.downloads import csv_download


class AccountImport(StrictModel):
    """Existing accounts, as `docs/moving-in.md` describes them."""

    site: Name | None = Field(None, description="It may be left out if there is only one.")
    csv: Text = Field(description="The file's text.")
    dry_run: bool = Field(False, description="Check it, and store nothing.")
    send_mail: bool = Field(False, description="Tell new owners and members.")


class ImportStepSerializer(ResponseSerializer):
    row = serializers.IntegerField(source="number")
    action = serializers.ChoiceField(["add", "change", "keep"])
    owner = serializers.CharField(source="row.owner")
    project = serializers.CharField(source="row.project")
    details = serializers.ListField(child=serializers.CharField())


class ImportResultSerializer(ResponseSerializer):
    steps = ImportStepSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())


class AccountImports(ForAdministrators, APIView):
    @extend_schema(request=AccountImport, responses=ImportResultSerializer, examples=[examples.IMPORT])
    def post(self, request: Request) -> Response:
        """Import accounts, all or none. In an error, `line` is the row. For administrators."""
        given = validate(AccountImport, body(request))
        site = site_named_or_only(given.site)
        sheet = read_sheet(given.csv.encode())
        plan = preview_import(site=site, sheet=sheet, admin=caller(request))
        if not given.dry_run:
            plan = import_accounts(site=site, sheet=sheet, admin=caller(request), send_mail=given.send_mail)
        return Response(ImportResultSerializer(plan).data)


class SiteQuery(serializers.Serializer[None]):
    site = serializers.CharField(required=False, help_text="It may be left out if there is only one.")


class AccountExports(ForAdministrators, APIView):
    @extend_schema(parameters=[SiteQuery], responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponse:
        """Download a site's accounts in the format of an import. For administrators."""
        site = site_named_or_only(read_query(request, SiteQuery).get("site"))
        require_admin(caller(request), site.pk)
        return csv_download(export_accounts(site.account_set.all()), f"accounts-{site}")
