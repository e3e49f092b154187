"""/webhooks."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ReadOnlyModelViewSet

from accounts.events.kinds import EventKind
from accounts.models import Delivery, Webhook
from accounts.permissions import visible_webhooks
from accounts.webhooks.subscriptions import WebhookSpec, add_webhook, delete_webhook
from core.validation import validate
from gateway.api.authentication import caller
from gateway.api.bodies import body
from gateway.api.serializers import OptionalText, ResponseSerializer

EXAMPLE = OpenApiExample(
    "When a job has ended",
    {"url": "https://ci.example.edu/jobgate", "kinds": [EventKind.JOB_COMPLETED, EventKind.JOB_FAILED]},
    request_only=True,
)


class WebhookSerializer(ResponseSerializer):
    id = serializers.UUIDField()
    url = serializers.CharField()
    kinds = serializers.ListField(child=serializers.CharField())
    admin = serializers.BooleanField(
        help_text="It was added with an administrator's rights, and gets the sites' events."
    )
    gone = serializers.BooleanField(source="is_gone", help_text="It has answered 410, and gets nothing more.")
    created_at = serializers.DateTimeField()


class NewWebhookSerializer(WebhookSerializer):
    secret = serializers.CharField(help_text="To check signatures with. Shown this once.")


class DeliverySerializer(ResponseSerializer):
    id = serializers.UUIDField(help_text="The header `webhook-id`, which is the same at each attempt.")
    event = serializers.IntegerField(source="event.number")
    kind = serializers.CharField(source="event.kind")
    state = serializers.ChoiceField(Delivery.State.values)
    attempts = serializers.IntegerField()
    status = serializers.IntegerField(allow_null=True, help_text="Of the latest answer.")
    detail = OptionalText(help_text="Why the latest attempt failed.")
    created_at = serializers.DateTimeField()
    tried_at = serializers.DateTimeField(allow_null=True)
    next_attempt_at = serializers.DateTimeField(source="due_at", allow_null=True)


class Webhooks(ReadOnlyModelViewSet[Webhook]):
    """Your webhooks. Each gets your events, signed as the Standard Webhooks specification has it."""

    queryset = Webhook.objects.none()
    serializer_class = WebhookSerializer

    def get_queryset(self) -> QuerySet[Webhook]:
        return visible_webhooks(caller(self.request))

    @extend_schema(request=WebhookSpec, responses={201: NewWebhookSerializer}, examples=[EXAMPLE])
    def create(self, request: Request) -> Response:
        """Add a webhook."""
        webhook, secret = add_webhook(user=caller(request), spec=validate(WebhookSpec, body(request)))
        return Response({**WebhookSerializer(webhook).data, "secret": secret}, status=201)

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a webhook, with its deliveries."""
        delete_webhook(webhook=self.get_object(), actor=caller(request))
        return Response(status=204)

    @extend_schema(responses=DeliverySerializer(many=True))
    @action(detail=True)
    def deliveries(self, request: Request, pk: str) -> Response:
        """List the calls of the last 30 days and those still to be made, newest first."""
        deliveries: Any = self.get_object().deliveries.select_related("event")
        return self.get_paginated_response(DeliverySerializer(self.paginate_queryset(deliveries), many=True).data)
