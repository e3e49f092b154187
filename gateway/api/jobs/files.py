"""A job's logs and its folder."""

from django.http import Http404, HttpResponseBase, StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from accounts.permissions import uses_account
from gateway.api.authentication import caller
from gateway.api.files import downloads
from gateway.api.files.serializers import FILE_ROUTE, header, query_of
from gateway.api.serializers import ResponseSerializer
from jobs.files.folders import Folder
from jobs.logs.read import read_log
from jobs.models import Job
from jobs.retention.prune import require_folder

LOG_HEADERS = [
    header("X-Offset", "Where the body starts.", int, response=[200]),
    header("X-Next-Offset", "The `offset` to go on from. Not while a log is followed.", int, response=[200]),
    header("X-Log-Complete", "Whether the job had ended, so that nothing comes after this.", bool, response=[200]),
]


class LogQuerySerializer(ResponseSerializer):
    stream = serializers.ChoiceField(["stdout", "stderr"], default="stdout")
    offset = serializers.IntegerField(min_value=0, max_value=2**53, default=0, help_text="In bytes.")
    task = serializers.IntegerField(min_value=0, required=False, help_text="Of an array. By default, its first.")
    tail = serializers.IntegerField(min_value=0, required=False, help_text="Start at the last so many lines instead.")
    follow = serializers.BooleanField(default=False, help_text="Keep sending until the job has ended.")


class JobFiles(GenericViewSet[Job]):
    @extend_schema(parameters=[LogQuerySerializer, *LOG_HEADERS], responses={(200, "text/plain"): str})
    @action(detail=True)
    def logs(self, request: Request, pk: str) -> HttpResponseBase:
        """Read the job's output. It is empty until the job starts."""
        job = self.get_object()
        query = query_of(request, LogQuerySerializer)
        log = read_log(job, reader=caller(request), keep_following=query.pop("follow"), **query)
        headers = {"X-Offset": str(log.start), "X-Log-Complete": str(log.is_complete).lower()}
        if log.end is not None:
            headers["X-Next-Offset"] = str(log.end)
        reply = StreamingHttpResponse(
            content_type="text/plain; charset=utf-8", headers=downloads.NEVER_A_PAGE | headers
        )
        return downloads.with_body(request, reply, log.chunks)

    @downloads.listing_schema("jobs_files_list")
    @action(detail=True, url_path="files")
    def list_files(self, request: Request, pk: str) -> Response:
        """List the job's own folder: its script, output and records. What it wrote is in the workspace."""
        return downloads.listing(request, self._place())

    @downloads.download_schema("jobs_files_download")
    @action(detail=True, url_path=FILE_ROUTE)
    def file(self, request: Request, pk: str, path: str) -> HttpResponseBase:
        """Download a file of the job's own folder."""
        return downloads.download(request, self._place(), path)

    @downloads.archive_schema("jobs_archive_download")
    @action(detail=True)
    def archive(self, request: Request, pk: str) -> HttpResponseBase:
        """Download the job's own folder as one tar."""
        return downloads.archive(request, self._place())

    def _place(self) -> Folder:
        """Return the job's folder if the caller may open it.

        An administrator, or a member who has left, sees the job, but not its files.
        """
        job = self.get_object()
        user = caller(self.request)
        if not uses_account(user, job.account):
            raise Http404
        require_folder(job)
        return Folder(job.account, user, job.pk)
