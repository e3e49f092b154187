"""/users."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.http import StreamingHttpResponse
from django_filters import CharFilter, FilterSet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ReadOnlyModelViewSet

from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import User
from accounts.schemas import Note
from accounts.site_lookup import site_named
from accounts.users.addresses import Address
from accounts.users.dependants import dependants_of
from accounts.users.roles import change_roles
from accounts.users.tokens import revoke_token
from accounts.users.users import Details, add_user, set_details
from core.validation import Name, StrictModel, validate
from gateway.api import examples
from gateway.api.accounts.users import TokenSerializer
from gateway.api.authentication import ForAdministrators, caller
from gateway.api.bodies import body
from gateway.api.serializers import OptionalText, ResponseSerializer
from gateway.downloads import personal_data_download
from jobs.control.blocking import block, unblock
from jobs.retention.personal_data import erase


class NewUser(Details):
    """Someone who counts as a member of the university."""

    email: Address
    employee: bool = Field(False, description="Needs no tutor, and may be one.")


class Roles(StrictModel):
    """Whatever is left out stays."""

    member: bool | None = None
    employee: bool | None = None
    admin: bool | None = None
    all_sites: bool | None = Field(None, description="A new administrator needs either this or `sites`.")
    sites: list[Name] | None = Field(None, max_length=100, description="Limits an administrator to these.")


class Removal(Note):
    """What comes with blocking or erasing someone."""

    despite_dependants: bool = Field(False, description="Without it, 409 lists who depends on the person.")


class UserSerializer(ResponseSerializer):
    id = serializers.IntegerField()
    email = serializers.CharField()
    name = OptionalText()
    institute = OptionalText()
    member = serializers.BooleanField(source="counts_as_member")
    employee = serializers.BooleanField(source="counts_as_employee")
    admin = serializers.BooleanField(source="is_staff")
    all_sites = serializers.BooleanField(source="administers_all")
    sites = serializers.ListField(child=serializers.CharField(), source="sites.all")
    active = serializers.BooleanField(source="is_active", help_text="False for someone who is blocked.")
    created_at = serializers.DateTimeField()
    last_login = serializers.DateTimeField(allow_null=True)
    erased_at = serializers.DateTimeField(allow_null=True)


class DependantSerializer(ResponseSerializer):
    account = serializers.UUIDField(source="account.pk", allow_null=True, help_text="Null for a request.")
    detail = serializers.CharField()


class UserFilter(FilterSet):  # type: ignore[misc]
    email = CharFilter("email", "iexact")
    institute = CharFilter("institute", "iexact")


class Users(ForAdministrators, ReadOnlyModelViewSet[User]):
    """People and their roles. For administrators of all sites."""

    needs_all_sites = True
    queryset = User.objects.prefetch_related("sites")
    serializer_class = UserSerializer
    filterset_class = UserFilter

    @extend_schema(request=NewUser, responses={201: UserSerializer}, examples=[examples.USER])
    def create(self, request: Request) -> Response:
        """Add a person."""
        new = validate(NewUser, body(request))
        with transaction.atomic():
            user = add_user(email=new.email, employee=new.employee, actor=caller(request))
            set_details(user, caller(request), name=new.name, institute=new.institute)
        return Response(UserSerializer(user).data, status=201)

    @extend_schema(request=Details, examples=[examples.DETAILS])
    @action(detail=True, methods=["post"])
    def details(self, request: Request, pk: str) -> Response:
        """Change a person's name or institute."""
        set_details(self.get_object(), caller(request), **dict(validate(Details, body(request))))
        return self.retrieve(request)

    @extend_schema(request=Roles, examples=[examples.ROLES])
    @action(detail=True, methods=["post"])
    def roles(self, request: Request, pk: str) -> Response:
        """Change a person's roles."""
        user = self.get_object()
        given = validate(Roles, body(request)).model_dump(exclude_none=True)
        present_sites = [] if given.get("all_sites") else [site.name for site in user.sites.all()]
        change_roles(
            user=user,
            admin=caller(request),
            is_member=given.get("member", user.is_member),
            is_employee=given.get("employee", user.is_employee),
            is_staff=given.get("admin", user.is_staff),
            all_sites=given.get("all_sites", user.administers_all and not given.get("sites")),
            sites=[site_named(name, or_retired=True) for name in given.get("sites", present_sites)],
        )
        return self.retrieve(request)

    @extend_schema(responses=DependantSerializer(many=True), filters=False)
    @action(detail=True, pagination_class=None)
    def dependants(self, request: Request, pk: str) -> Response:
        """List who would be left without a tutor or an owner if this person went."""
        return Response(DependantSerializer(dependants_of(self.get_object()), many=True).data)

    @extend_schema(request=Removal)
    @action(detail=True, methods=["post"])
    def block(self, request: Request, pk: str) -> Response:
        """End a person's sessions, revoke their tokens, cancel their jobs and withdraw their requests."""
        block(user=self.get_object(), admin=caller(request), **dict(validate(Removal, body(request))))
        return self.retrieve(request)

    @extend_schema(request=Note)
    @action(detail=True, methods=["post"])
    def unblock(self, request: Request, pk: str) -> Response:
        """Let a blocked person sign in again."""
        unblock(user=self.get_object(), admin=caller(request), note=validate(Note, body(request)).note)
        return self.retrieve(request)

    @extend_schema(request=Removal)
    @action(detail=True, methods=["post"])
    def erase(self, request: Request, pk: str) -> Response:
        """Block a person, close their accounts, and remove their address, name and words. It cannot be undone."""
        removal = validate(Removal, body(request))
        erase(user=self.get_object(), admin=caller(request), despite_dependants=removal.despite_dependants)
        return self.retrieve(request)

    @extend_schema(responses=dict)
    @action(detail=True)
    def export(self, request: Request, pk: str) -> StreamingHttpResponse:
        """Download everything that the gateway holds on a person."""
        user = self.get_object()
        record_event(EventKind.USER_EXPORTED, subject=user, owner_id=user.pk, actor=caller(request))
        return personal_data_download(user, f"person-{user.pk}")

    @extend_schema(responses=TokenSerializer(many=True), filters=False)
    @action(detail=True)
    def tokens(self, request: Request, pk: str) -> Response:
        """List a person's tokens."""
        tokens: Any = self.get_object().tokens.all()
        return self.get_paginated_response(TokenSerializer(self.paginate_queryset(tokens), many=True).data)

    @extend_schema(parameters=[OpenApiParameter("token", UUID, OpenApiParameter.PATH)], responses={204: None})
    @action(detail=True, methods=["delete"], url_path="tokens/(?P<token>[^/]+)")
    def revoke(self, request: Request, pk: str, token: str) -> Response:
        """Revoke a person's token."""
        revoke_token(token=get_object_or_404(self.get_object().tokens.all(), pk=token), actor=caller(request))
        return Response(status=204)
