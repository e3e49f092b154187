"""An account's workspace."""

from contextlib import suppress
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from accounts.models import Account, User
from accounts.permissions import accounts_used_by, rights_of
from core.prepared_queries import fetch
from core.validation import validate
from gateway.api.authentication import caller
from gateway.api.bodies import body, body_reader
from gateway.api.files import downloads
from gateway.api.files import serializers as shapes
from gateway.api.files.serializers import FileEntrySerializer, query_of
from gateway.api.files.uploads import upload_file
from jobs.files import manage
from jobs.files.folders import Folder
from jobs.files.paths import clean_name
from jobs.files.upload import unpack

CONTENT_RANGE = shapes.header(
    "Content-Range", "`bytes FIRST-LAST/TOTAL` for a part. `bytes */TOTAL`, with no body, asks how much has arrived."
)
CONDITIONS = [
    shapes.header("If-Match", "An `ETag`. Any other version of the file is kept, and the answer is 409."),
    shapes.header("If-None-Match", "`*` keeps a file that exists, and the answer is 409."),
]


class AccountFiles(GenericViewSet[Account]):
    @downloads.listing_schema("accounts_files_list")
    @action(detail=True, url_path="files")
    def list_files(self, request: Request, pk: str) -> Response:
        """List a folder of the workspace."""
        return downloads.listing(request, Folder(self._own_account(), caller(request)))

    @downloads.download_schema("accounts_files_download")
    @action(detail=True, url_path=shapes.FILE_ROUTE)
    def file(self, request: Request, pk: str, path: str) -> HttpResponseBase:
        """Download a file. A folder is listed."""
        return downloads.download(request, Folder(self._own_account(), caller(request)), path)

    @extend_schema(
        operation_id="accounts_files_upload",
        parameters=[shapes.PATH, shapes.UploadQuerySerializer, CONTENT_RANGE, *CONDITIONS],
        request=shapes.UPLOAD_BODY,
        responses={200: FileEntrySerializer, 201: FileEntrySerializer, 202: shapes.UploadProgressSerializer},
    )
    @file.mapping.put
    def upload(self, request: Request, pk: str, path: str) -> Response:
        """Upload a file, and make its parent folders. It appears whole or not at all."""
        return upload_file(request, self._own_account(), path)

    @extend_schema(exclude=True)
    @file.mapping.post
    def upload_by_post(self, request: Request, pk: str, path: str) -> Response:
        return upload_file(request, self._own_account(), path)

    @extend_schema(
        operation_id="accounts_files_delete",
        parameters=[shapes.PATH, shapes.DeleteQuerySerializer],
        responses={204: None},
    )
    @file.mapping.delete
    def delete_file(self, request: Request, pk: str, path: str) -> Response:
        """Delete a file, a link or a folder."""
        account = self._own_account()
        query = query_of(request, shapes.DeleteQuerySerializer)
        manage.delete(account=account, user=caller(request), path=shapes.path_of(request, path, clean_name), **query)
        return Response(status=204)

    @extend_schema(
        request=manage.NewFolder,
        responses={200: FileEntrySerializer, 201: FileEntrySerializer},
        examples=[shapes.NEW_FOLDER],
    )
    @action(detail=True, methods=["post"])
    def folders(self, request: Request, pk: str) -> Response:
        """Make a folder and its parents. 200 means that it was there."""
        account = self._own_account()
        path = validate(manage.NewFolder, body(request)).path
        entry, is_new = manage.make_folder(account=account, user=caller(request), path=path)
        return Response(FileEntrySerializer(entry).data, status=201 if is_new else 200)

    @extend_schema(request=manage.Move, responses=FileEntrySerializer, examples=[shapes.MOVE])
    @action(detail=True, methods=["post"])
    def moves(self, request: Request, pk: str) -> Response:
        """Move or rename a file or a folder."""
        entry = manage.move(
            account=self._own_account(), user=caller(request), change=validate(manage.Move, body(request))
        )
        return Response(FileEntrySerializer(entry).data)

    @extend_schema(request=manage.Copy, responses=FileEntrySerializer, examples=[shapes.COPY])
    @action(detail=True, methods=["post"])
    def copies(self, request: Request, pk: str) -> Response:
        """Copy a file or a folder on the cluster."""
        entry = manage.copy(
            account=self._own_account(), user=caller(request), change=validate(manage.Copy, body(request))
        )
        return Response(FileEntrySerializer(entry).data)

    @downloads.archive_schema("accounts_archive_download")
    @action(detail=True)
    def archive(self, request: Request, pk: str) -> HttpResponseBase:
        """Download a folder's contents as one tar."""
        return downloads.archive(request, Folder(self._own_account(), caller(request)))

    @extend_schema(
        operation_id="accounts_archive_upload",
        parameters=[shapes.FolderQuerySerializer],
        request=shapes.UPLOAD_BODY,
        responses=FileEntrySerializer,
    )
    @archive.mapping.put
    def upload_archive(self, request: Request, pk: str) -> Response:
        """Unpack a tar, gzipped or not, into a folder. Nothing changes unless all of it is sound."""
        account = self._own_account()
        query = query_of(request, shapes.FolderQuerySerializer)
        entry = unpack(account=account, user=caller(request), read=body_reader(request), **query)
        return Response(FileEntrySerializer(entry).data)

    @extend_schema(exclude=True)
    @archive.mapping.post
    def upload_archive_by_post(self, request: Request, pk: str) -> Response:
        return self.upload_archive(request, pk)

    def _own_account(self) -> Account:
        """Return the account if the caller uses it. An administrator sees the account, but not its files."""
        user = caller(self.request)
        with suppress(ValueError, IndexError):
            return fetch(_used_account, user, UUID(self.kwargs["pk"]), variant=rights_of(user))[0]
        raise Http404


def _used_account(user: User, account_id: UUID) -> QuerySet[Account]:
    return accounts_used_by(user).filter(pk=account_id)
