"""What administrators do to accounts: decisions, grants, handovers and leases."""

from collections.abc import Callable
from typing import Literal
from uuid import UUID

from django.db.models import QuerySet
from django_filters import BooleanFilter, CharFilter, FilterSet
from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ReadOnlyModelViewSet

from accounts.codes import AccountCode
from accounts.grants import handovers, lifecycle
from accounts.grants.grants import change_grant
from accounts.models import Account, Handover, Lease
from accounts.permissions import administered_handovers, filter_administered
from accounts.provisioning.unix_users import OwnUnixUser, release, use_personal_unix_user
from accounts.schemas import AccountDecision, GrantChange, Note
from accounts.users.addresses import Address
from core.errors import Problem, Refusal
from core.validation import validate
from gateway.api import examples
from gateway.api.authentication import ForAdministrators, caller
from gateway.api.bodies import body
from gateway.api.serializers import OptionalText, ResponseSerializer


class AccountAdministration(ReadOnlyModelViewSet[Account]):
    @extend_schema(request=AccountDecision)
    @action(detail=True, methods=["post"], allows_account_token=False)
    def suspend(self, request: Request, pk: str) -> Response:
        """Refuse new jobs, and keep those in the gateway waiting. For administrators."""
        return self._decide(lifecycle.suspend)

    @extend_schema(request=AccountDecision)
    @action(detail=True, methods=["post"], allows_account_token=False)
    def resume(self, request: Request, pk: str) -> Response:
        """End a suspension. For administrators."""
        return self._decide(lifecycle.resume)

    @extend_schema(request=AccountDecision)
    @action(detail=True, methods=["post"], allows_account_token=False)
    def close(self, request: Request, pk: str) -> Response:
        """Close an account for good. For administrators."""
        return self._decide(lifecycle.close)

    @extend_schema(request=GrantChange, examples=[examples.GRANT])
    @action(detail=True, methods=["post"], allows_account_token=False)
    def grant(self, request: Request, pk: str) -> Response:
        """Change an account's grant, or give it more time. For administrators."""
        account = self.get_object()
        change = validate(GrantChange, body(request))
        decision = change.model_dump(include={"note", "with_students"})
        change_grant(account=account, admin=caller(request), terms=change, months=change.duration_months, **decision)
        return self.retrieve(request)

    @extend_schema(request=OwnUnixUser, examples=[examples.UNIX_USER])
    @action(detail=True, methods=["post"], url_path="unix-user", allows_account_token=False)
    def use_unix_user(self, request: Request, pk: str) -> Response:
        """Run an account that has no jobs yet as its owner's own Unix account. For administrators."""
        account = self.get_object()
        unix_user = validate(OwnUnixUser, body(request)).unix_user
        use_personal_unix_user(account=account, admin=caller(request), unix_user=unix_user)
        return self.retrieve(request)

    def _decide(self, service: Callable[..., None]) -> Response:
        account = self.get_object()
        service(account=account, admin=caller(self.request), **dict(validate(AccountDecision, body(self.request))))
        return self.retrieve(self.request)


class NewHandover(Note):
    """Asks someone to become the tutor or the owner of accounts."""

    accounts: list[UUID] = Field(min_length=1, max_length=500)
    role: Literal["tutor", "owner"]
    email: Address = Field(description="The successor, who agrees by a mailed link.")


class HandoverSerializer(ResponseSerializer):
    id = serializers.UUIDField()
    role = serializers.ChoiceField(Handover.Role.values)
    state = serializers.ChoiceField(Handover.State.values)
    successor = serializers.CharField()
    asked_by = serializers.CharField()
    accounts = serializers.ListField(child=serializers.UUIDField(), source="account_ids")
    created_at = serializers.DateTimeField()


class Handovers(ForAdministrators, ReadOnlyModelViewSet[Handover]):
    """Changes of accounts' tutor or owner. For administrators."""

    queryset = Handover.objects.none()
    serializer_class = HandoverSerializer

    def get_queryset(self) -> QuerySet[Handover]:
        return administered_handovers(caller(self.request)).prefetch_related("accounts")

    @extend_schema(request=NewHandover, responses={201: HandoverSerializer}, examples=[examples.HANDOVER])
    def create(self, request: Request) -> Response:
        """Ask the successor. Nothing changes until they agree."""
        new = validate(NewHandover, body(request))
        found = filter_administered(Account.objects.select_related("site", "owner"), caller(request)).in_bulk(
            new.accounts
        )
        if unknown := [each for each in new.accounts if each not in found]:
            detail = f"You administer no account {unknown[0]}."
            raise Refusal(Problem(AccountCode.UNKNOWN_ACCOUNT, detail, "Give ids from /accounts.", "accounts"))
        made = handovers.ask_successor(
            accounts=list(found.values()), role=new.role, email=new.email, admin=caller(request), note=new.note
        )
        return Response(HandoverSerializer(made).data, status=201)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Stop asking. The mailed link then changes nothing."""
        handovers.withdraw(handover=self.get_object(), admin=caller(request))
        return self.retrieve(request)


class LeaseSerializer(ResponseSerializer):
    id = serializers.IntegerField()
    site = serializers.CharField()
    unix_user = serializers.CharField()
    account = serializers.UUIDField(source="account_id")
    account_state = serializers.CharField(source="account.state")
    folder = OptionalText(help_text="Where the account's files lie.")
    created_at = serializers.DateTimeField()
    released_at = serializers.DateTimeField(allow_null=True)


class LeaseFilter(FilterSet):  # type: ignore[misc]
    site = CharFilter("site__name", "iexact")
    unix_user = CharFilter()
    open = BooleanFilter("released_at", "isnull", help_text="Only those that are not back in the pool, or the others.")


class Leases(ForAdministrators, ReadOnlyModelViewSet[Lease]):
    """Which account had which service account, and when. For administrators."""

    queryset = Lease.objects.none()
    serializer_class = LeaseSerializer
    filterset_class = LeaseFilter

    def get_queryset(self) -> QuerySet[Lease]:
        return filter_administered(Lease.objects.select_related("site", "account"), caller(self.request))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def release(self, request: Request, pk: str) -> Response:
        """Return a service account to the pool. The next project can read whatever you have left in it."""
        release(lease=self.get_object(), admin=caller(request))
        return self.retrieve(request)
