"""/account-requests."""

from django.db.models import QuerySet
from django_filters import CharFilter, FilterSet, MultipleChoiceFilter
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ReadOnlyModelViewSet

from accounts.models import AccountRequest
from accounts.permissions import visible_requests
from accounts.requests import review, submit
from accounts.schemas import Application, Approval, Note, Remark, Revision
from core.validation import validate
from gateway.api import examples
from gateway.api.authentication import caller
from gateway.api.bodies import body
from gateway.api.serializers import OptionalText, ProblemSerializer, ResponseSerializer
from sites.specs.grant import JobClass


@extend_schema_field(JobClass)  # type: ignore[arg-type]
class JobClassField(serializers.JSONField):
    pass


class AccountRequestSerializer(ResponseSerializer):
    id = serializers.UUIDField()
    kind = serializers.ChoiceField(AccountRequest.Kind.values)
    state = serializers.ChoiceField(AccountRequest.State.values)
    revision = serializers.IntegerField(help_text="Grows with each step and each edit.")
    account = serializers.UUIDField(source="account_id", allow_null=True, help_text="That it made, or changes.")
    site = serializers.CharField()
    applicant = serializers.CharField()
    tutor_email = OptionalText()
    project = serializers.CharField()
    description = serializers.CharField(allow_blank=True)
    duration_months = serializers.IntegerField(help_text="In an extension, the further months.")
    personal_data = serializers.BooleanField()
    job_classes = serializers.ListField(child=JobClassField())
    students = serializers.ListField(child=serializers.CharField(), help_text="Of a course, or the one who is to join.")
    max_gpus_in_use = serializers.IntegerField(allow_null=True)
    gpu_hours = serializers.IntegerField(allow_null=True)
    terms_version = OptionalText(help_text="The site's terms of use that the applicant accepted.")
    warnings = ProblemSerializer(many=True)
    note = OptionalText(help_text="What came with the latest step.")
    created_at = serializers.DateTimeField()


class AccountRequestFilter(FilterSet):  # type: ignore[misc]
    state = MultipleChoiceFilter(choices=AccountRequest.State.choices, distinct=False)
    site = CharFilter("site__name", "iexact")


class AccountRequests(ReadOnlyModelViewSet[AccountRequest]):
    """Your requests, and those that name you as the tutor. An administrator sees the sites' too."""

    queryset = AccountRequest.objects.none()
    serializer_class = AccountRequestSerializer
    filterset_class = AccountRequestFilter

    def get_queryset(self) -> QuerySet[AccountRequest]:
        return visible_requests(caller(self.request))

    @extend_schema(request=Application, responses={201: AccountRequestSerializer}, examples=[examples.APPLICATION])
    def create(self, request: Request) -> Response:
        """Ask for an account, or for a course's."""
        made = submit.request_account(applicant=caller(request), application=validate(Application, body(request)))
        return Response(self.get_serializer(made).data, status=201)

    @extend_schema(request=Approval, examples=[examples.AS_ASKED, examples.SMALLER])
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, pk: str) -> Response:
        """Approve a request, as its tutor or as an administrator. With no body, what was asked is granted."""
        review.approve(request=self.get_object(), actor=caller(request), approval=validate(Approval, body(request)))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="record-consent")
    def record_consent(self, request: Request, pk: str) -> Response:
        """Record that the tutor has agreed in some other way. For administrators."""
        review.record_tutors_consent(request=self.get_object(), admin=caller(request))
        return self.retrieve(request)

    @extend_schema(request=Remark)
    @action(detail=True, methods=["post"])
    def reject(self, request: Request, pk: str) -> Response:
        """Turn a request down, as its tutor or as an administrator."""
        review.reject(request=self.get_object(), actor=caller(request), remark=validate(Remark, body(request)))
        return self.retrieve(request)

    @extend_schema(request=Remark)
    @action(detail=True, methods=["post"])
    def ask(self, request: Request, pk: str) -> Response:
        """Ask the applicant the question in `note`, as the tutor or as an administrator."""
        review.request_information(
            request=self.get_object(), actor=caller(request), remark=validate(Remark, body(request))
        )
        return self.retrieve(request)

    @extend_schema(request=Revision)
    @action(detail=True, methods=["post"])
    def revise(self, request: Request, pk: str) -> Response:
        """Answer a question, or change your request. Links that were mailed before stop working."""
        submit.revise(request=self.get_object(), actor=caller(request), revision=validate(Revision, body(request)))
        return self.retrieve(request)

    @extend_schema(request=Note)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Take your request back."""
        submit.withdraw(request=self.get_object(), actor=caller(request), note=validate(Note, body(request)).note)
        return self.retrieve(request)
