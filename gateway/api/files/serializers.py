"""The parameters and replies of the routes for files."""

from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request

from core.errors import Malformed
from core.validation import BadValue
from gateway.api.pagination import refuse_unknown
from gateway.api.serializers import ResponseSerializer
from jobs.files.browse import FILTERS
from jobs.files.entries import KINDS, LATEST_MTIME
from jobs.files.paths import clean_path, from_bytes

FILE_ROUTE = r"files/(?P<path>[\s\S]+)"
BYTES = "application/octet-stream"


def header(name: str, text: str, kind: type = str, *, response: list[int] | bool = False) -> OpenApiParameter:
    return OpenApiParameter(name, kind, OpenApiParameter.HEADER, description=text, response=response)


PATH = OpenApiParameter("path", str, OpenApiParameter.PATH, description="Its slashes may be escaped or not.")
UPLOAD_BODY = {BYTES: OpenApiTypes.BINARY}
NEW_FOLDER = OpenApiExample("For results", {"path": "results/first"}, request_only=True)
MOVE = OpenApiExample("A new name", {"source": "train.py", "target": "code/train.py"}, request_only=True)
COPY = OpenApiExample("For one run", {"source": "code", "target": "runs/1", "only": ["train.py"]}, request_only=True)


@extend_schema_field(str)
class PathField(serializers.Field[str, str, str, Any]):
    def to_internal_value(self, data: str) -> str:
        return _checked(clean_path, data, self.field_name)


class PageQuerySerializer(ResponseSerializer):
    recursive = serializers.BooleanField(default=False, help_text="With all that is beneath. Links are not followed.")
    limit = serializers.IntegerField(min_value=1, default=1000, help_text="10,000 at most count.")
    cursor = serializers.RegexField(r"^([0-9a-f]{2}){1,4096}$", required=False, help_text="From `next`.")


class ListQuerySerializer(PageQuerySerializer):
    path = PathField(default="", help_text="A folder, or one file.")


class FolderQuerySerializer(ResponseSerializer):
    path = PathField(default="", help_text="A folder.")


class ArchiveQuerySerializer(FolderQuerySerializer):
    format = serializers.ChoiceField(list(FILTERS), default="tar.gz")


class UploadQuerySerializer(ResponseSerializer):
    executable = serializers.BooleanField(required=False, help_text="By default, as the file that it replaces.")
    mtime = serializers.IntegerField(min_value=0, max_value=LATEST_MTIME, required=False, help_text="In seconds.")
    upload = serializers.CharField(max_length=200, required=False, help_text="Names this version, for resuming.")


class DeleteQuerySerializer(ResponseSerializer):
    recursive = serializers.BooleanField(default=False, help_text="Delete a folder that is not empty.")


class FileEntrySerializer(ResponseSerializer):
    name = serializers.CharField()
    path = serializers.CharField(help_text="From the root of the workspace, or of the job's folder.")
    quoted_path = serializers.CharField(help_text="For a URL. It is exact even for a name that is not UTF-8.")
    kind = serializers.ChoiceField([*KINDS.values(), "other"])
    size = serializers.IntegerField()
    mtime = serializers.IntegerField(help_text="Whole seconds since 1970.")
    modified_at = serializers.DateTimeField()
    executable = serializers.BooleanField()
    version = serializers.CharField(help_text="Changes whenever the file or its permissions do. It is the `ETag`.")


class FilePageSerializer(ResponseSerializer):
    results = FileEntrySerializer(many=True)
    next = serializers.URLField(allow_null=True)
    now = serializers.IntegerField(help_text="The cluster's clock, in whole seconds since 1970.")


class UploadProgressSerializer(ResponseSerializer):
    received = serializers.IntegerField(help_text="The byte to go on from.")


def query_of(request: Request, shape: type[ResponseSerializer]) -> dict[str, Any]:
    """Validate the query string. Unlike `query_params`, it keeps bytes that are not UTF-8."""
    pairs = parse_qsl(request.META.get("QUERY_STRING", ""), encoding="latin-1")
    query = shape(data={name: from_bytes(value.encode("latin-1")) for name, value in pairs})
    refuse_unknown(request, list(query.fields))
    query.is_valid(raise_exception=True)
    return dict(query.validated_data)


def path_of(request: Request, routed: str, clean: Callable[[str], str] = clean_path) -> str:
    """Return the path after `/files/`, from the bytes that `gateway.wsgi` has kept."""
    if exact := request.META.get("jobgate.path"):
        routed = from_bytes(exact.encode("latin-1")).partition("/files/")[2]
    return _checked(clean, routed, "path")


def _checked(clean: Callable[[str], str], path: str, field: str | None) -> str:
    try:
        return clean(path)
    except BadValue as bad:
        raise Malformed(bad.at(field)) from None
