"""Which file or folder a page is about. Paths travel percent-encoded, since a name need not be UTF-8."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qsl, quote
from uuid import UUID

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from accounts.grants.lifecycle import why_unusable
from accounts.models import Account, User
from accounts.permissions import accounts_used_by
from core.errors import Malformed
from core.validation import BadValue
from jobs.files.folders import Folder
from jobs.files.paths import as_bytes, clean_name, clean_path, from_bytes, join, readable


def exact_parameter(request: HttpRequest, name: str) -> str:
    parameters = dict(parse_qsl(request.META.get("QUERY_STRING", ""), encoding="latin-1"))
    return from_bytes(parameters.get(name, "").encode("latin-1"))


@dataclass(frozen=True)
class Location:
    account: Account
    user: User
    path: str

    @classmethod
    def of(cls, request: HttpRequest, user: User, account_id: UUID | str, parameter: str = "path") -> Self:
        account = get_object_or_404(accounts_used_by(user), pk=account_id)
        try:
            return cls(account, user, clean_path(exact_parameter(request, parameter)))
        except BadValue as bad:
            raise Malformed(bad.at()) from None

    def below(self, name: str, field: str | None = None) -> "Location":
        try:
            return Location(self.account, self.user, clean_name(join(self.path, clean_name(name))))
        except BadValue as bad:
            raise Malformed(bad.at(field)) from None

    @property
    def parent(self) -> "Location":
        return Location(self.account, self.user, self.path.rpartition("/")[0])

    @property
    def parents(self) -> list["Location"]:
        names = self.path.split("/") if self.path else []
        return [Location(self.account, self.user, "/".join(names[:count])) for count in range(len(names))]

    @property
    def workspace(self) -> Folder:
        return Folder(self.account, self.user)

    @property
    def is_writable(self) -> bool:
        return not why_unusable(self.account)

    @property
    def name(self) -> str:
        return readable(self.path.rpartition("/")[2]) or "Workspace"

    @property
    def quoted(self) -> str:
        return quote(as_bytes(self.path))

    @property
    def url(self) -> str:
        return reverse("files", args=[self.account.pk]) + (f"?path={self.quoted}" if self.path else "")
