"""/me, /tokens and /events."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django_filters import CharFilter, FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView
from rest_framework.viewsets import GenericViewSet

from accounts.events.retention import require_no_gap
from accounts.events.sequence import number_events
from accounts.models import Event, Token
from accounts.permissions import visible_events
from accounts.users.tokens import TokenSpec, add_token, revoke_token
from core.validation import validate
from gateway.api import examples
from gateway.api.authentication import OpenToAccountTokens, caller
from gateway.api.bodies import body
from gateway.api.pagination import IntegerFilter
from gateway.api.serializers import OptionalText, ResponseSerializer
from gateway.downloads import personal_data_download


class MeSerializer(ResponseSerializer):
    email = serializers.CharField()
    name = OptionalText()
    institute = OptionalText()
    member = serializers.BooleanField(source="counts_as_member")
    employee = serializers.BooleanField(source="counts_as_employee")
    admin = serializers.BooleanField(source="has_admin_rights", help_text="False for a token without these rights.")


class Me(OpenToAccountTokens, APIView):
    @extend_schema(responses=MeSerializer)
    def get(self, request: Request) -> Response:
        """Show who the token belongs to."""
        return Response(MeSerializer(request.user).data)


class MyData(APIView):
    @extend_schema(responses=dict, operation_id="me_export")
    def get(self, request: Request) -> StreamingHttpResponse:
        """Download everything that the gateway holds on you. Files and logs are on the cluster."""
        return personal_data_download(caller(request))


class TokenSerializer(ResponseSerializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    read_only = serializers.BooleanField()  # type: ignore[assignment]
    admin = serializers.BooleanField(help_text="It has your rights as an administrator.")
    account = serializers.UUIDField(source="account_id", allow_null=True, help_text="The only one that it opens.")
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField()


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(help_text="Shown this once.")


class Tokens(mixins.ListModelMixin, GenericViewSet[Token]):
    """Your API tokens."""

    queryset = Token.objects.none()
    serializer_class = TokenSerializer

    def get_queryset(self) -> QuerySet[Token]:
        return caller(self.request).tokens.all()

    @extend_schema(request=TokenSpec, responses={201: NewTokenSerializer}, examples=[examples.TOKEN])
    def create(self, request: Request) -> Response:
        """Make a token."""
        spec = validate(TokenSpec, body(request))
        token, secret = add_token(user=caller(request), spec=spec, asked_by_token=isinstance(request.auth, Token))
        return Response({**TokenSerializer(token).data, "token": secret}, status=201)

    def destroy(self, request: Request, pk: str) -> Response:
        """Revoke a token."""
        revoke_token(token=self.get_object(), actor=caller(request))
        return Response(status=204)


class EventSerializer(ResponseSerializer):
    id = serializers.IntegerField(source="number", help_text="Later events have larger ones.")
    kind = serializers.CharField(help_text="Such as `job.running` or `account_request.approved`.")
    subject = serializers.CharField(help_text="The id of the job, request, account, user, token, webhook or site.")
    actor = serializers.CharField(allow_null=True, help_text="Null for the gateway itself.")
    data = serializers.DictField()  # type: ignore[assignment]
    created_at = serializers.DateTimeField()


class EventFilter(FilterSet):  # type: ignore[misc]
    after = IntegerFilter("number", "gt", help_text="The id of the last event that you have. None is ever skipped.")
    subject = CharFilter()
    kind = CharFilter()


class Events(OpenToAccountTokens, mixins.ListModelMixin, GenericViewSet[Event]):
    """What has happened to your requests, accounts and jobs, oldest first."""

    queryset = Event.objects.none()
    serializer_class = EventSerializer
    filterset_class = EventFilter
    ordering = "number"

    def get_queryset(self) -> QuerySet[Event]:
        number_events()
        return visible_events(caller(self.request))

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        page = super().list(request, *args, **kwargs)
        # Afterwards, so that pruning cannot come in between.
        require_no_gap(caller(request), forms.IntegerField(required=False).clean(request.GET.get("after")) or 0)
        return page
