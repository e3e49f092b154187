"""/accounts."""

from typing import Any

from django.db.models import QuerySet
from django_filters import CharFilter, FilterSet, MultipleChoiceFilter
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.grants.courses import add_students, remove_student
from accounts.grants.members import add_member, remove_member
from accounts.models import Account
from accounts.permissions import require_teacher, visible_accounts
from accounts.requests.submit import request_extension
from accounts.schemas import Extension, NewMember, NewStudents
from core.validation import validate
from gateway.api import examples
from gateway.api.accounts.requests import AccountRequestSerializer
from gateway.api.administration.accounts import AccountAdministration
from gateway.api.authentication import OpenToAccountTokens, caller
from gateway.api.bodies import body
from gateway.api.files.views import AccountFiles
from gateway.api.serializers import OptionalText, ResponseSerializer
from jobs.usage.gpu_hours import usage_of
from sites.specs.grant import Grant


@extend_schema_field(Grant)  # type: ignore[arg-type]
class GrantField(serializers.JSONField):
    pass


class AccountSerializer(ResponseSerializer):
    id = serializers.UUIDField()
    state = serializers.ChoiceField(Account.State.values, source="standing")
    detail = OptionalText(help_text="What provisioning waits for.")
    site = serializers.CharField()
    project = serializers.CharField()
    owner = serializers.CharField()
    tutor_email = OptionalText()
    request = serializers.UUIDField(source="request_id")
    grant = GrantField(source="grant_json")
    workspace = serializers.CharField(allow_null=True, help_text="The folder on the cluster in which jobs start.")
    unix_user = OptionalText(help_text="Whom its jobs run as.")
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField(help_text="From then on it takes no jobs.")
    readable_until = serializers.DateTimeField(help_text="From then on it is closed.")


class MemberSerializer(ResponseSerializer):
    email = serializers.CharField(source="user.email")
    created_at = serializers.DateTimeField()


class StudentSerializer(ResponseSerializer):
    email = serializers.CharField(source="owner.email")
    state = serializers.ChoiceField(Account.State.values, source="standing", help_text="Of their account.")
    created_at = serializers.DateTimeField()


class UsageDaySerializer(ResponseSerializer):
    date = serializers.DateField(help_text="On which the jobs ended, in UTC.")
    jobs = serializers.IntegerField()
    gpu_hours = serializers.FloatField()


class UsageShareSerializer(ResponseSerializer):
    email = serializers.CharField()
    jobs = serializers.IntegerField()
    gpu_hours = serializers.FloatField()


class UsageSerializer(ResponseSerializer):
    jobs = serializers.IntegerField()
    gpu_hours_used = serializers.FloatField(help_text="By jobs that have ended.")
    gpu_hours_reserved = serializers.FloatField(help_text="By unfinished jobs, with their whole time limit.")
    gpu_hours_budget = serializers.IntegerField(allow_null=True)
    disk_used_mib = serializers.IntegerField(allow_null=True)
    disk_limit_mib = serializers.IntegerField()
    disk_measured_at = serializers.DateTimeField(allow_null=True)
    days = UsageDaySerializer(many=True)
    people = UsageShareSerializer(many=True)


class AccountFilter(FilterSet):  # type: ignore[misc]
    state = MultipleChoiceFilter(choices=Account.State.choices, distinct=False)
    site = CharFilter("site__name", "iexact")
    owner = CharFilter("owner__email", "iexact")
    tutor = CharFilter("tutor_email", "iexact")


class Accounts(OpenToAccountTokens, AccountFiles, AccountAdministration):
    """The accounts that you own or are a member of. An administrator sees the sites' too."""

    queryset = Account.objects.none()
    serializer_class = AccountSerializer
    filterset_class = AccountFilter

    def get_queryset(self) -> QuerySet[Account]:
        return visible_accounts(caller(self.request))

    @extend_schema(responses=UsageSerializer)
    @action(detail=True)
    def usage(self, request: Request, pk: str) -> Response:
        """Show the GPU hours and disk that the account has used, against its grant."""
        return Response(UsageSerializer(usage_of(self.get_object())).data)

    @extend_schema(request=Extension, responses={201: AccountRequestSerializer}, examples=[examples.MORE_TIME])
    @action(detail=True, methods=["post"], allows_account_token=False)
    def extend(self, request: Request, pk: str) -> Response:
        """Ask for more time or resources. The request takes the same steps as the first one."""
        account = self.get_object()
        extension = validate(Extension, body(request))
        made = request_extension(account=account, applicant=caller(request), extension=extension)
        return Response(AccountRequestSerializer(made).data, status=201)

    @extend_schema(responses=MemberSerializer(many=True), filters=False)
    @action(detail=True, allows_account_token=False)
    def members(self, request: Request, pk: str) -> Response:
        """List who may use the account besides its owner."""
        members: Any = self.get_object().memberships.select_related("user")
        page = self.paginate_queryset(members)
        return self.get_paginated_response(MemberSerializer(page, many=True).data)

    @extend_schema(
        request=NewMember, responses={201: MemberSerializer, 202: AccountRequestSerializer}, examples=[examples.MEMBER]
    )
    @members.mapping.post
    def add_member(self, request: Request, pk: str) -> Response:
        """Add a member. 202 returns a request: a student joins only with an employee's approval."""
        account = self.get_object()
        email = validate(NewMember, body(request)).email
        if waiting := add_member(account=account, email=email, actor=caller(request)):
            return Response(AccountRequestSerializer(waiting).data, status=202)
        return Response(MemberSerializer(account.memberships.get(user__email=email)).data, status=201)

    @extend_schema(parameters=[OpenApiParameter("email", str, OpenApiParameter.PATH)], responses={204: None})
    @action(detail=True, methods=["delete"], url_path="members/(?P<email>[^/]+)", allows_account_token=False)
    def remove_member(self, request: Request, pk: str, email: str) -> Response:
        """Remove a member, or leave. Their jobs go on."""
        account = self.get_object()
        remove_member(account=account, email=validate(NewMember, {"email": email}).email, actor=caller(request))
        return Response(status=204)

    @extend_schema(responses=StudentSerializer(many=True), filters=False)
    @action(detail=True, allows_account_token=False)
    def students(self, request: Request, pk: str) -> Response:
        """List a course's students. For its teacher and the administrators."""
        course = self.get_object()
        require_teacher(course, caller(request))
        page = self.paginate_queryset(course.enrolled.select_related("owner", "site"))
        return self.get_paginated_response(StudentSerializer(page, many=True).data)

    @extend_schema(
        request=NewStudents, responses={204: None, 202: AccountRequestSerializer}, examples=[examples.STUDENTS]
    )
    @students.mapping.post
    def add_students(self, request: Request, pk: str) -> Response:
        """Add students to a course. 202 returns a request: the course would be larger than was approved."""
        course = self.get_object()
        addresses = validate(NewStudents, body(request)).students
        if waiting := add_students(course=course, addresses=addresses, actor=caller(request)):
            return Response(AccountRequestSerializer(waiting).data, status=202)
        return Response(status=204)

    @extend_schema(parameters=[OpenApiParameter("email", str, OpenApiParameter.PATH)], responses={204: None})
    @action(detail=True, methods=["delete"], url_path="students/(?P<email>[^/]+)", allows_account_token=False)
    def remove_student(self, request: Request, pk: str, email: str) -> Response:
        """Remove a student from a course, which closes their account."""
        course = self.get_object()
        remove_student(course=course, email=validate(NewMember, {"email": email}).email, actor=caller(request))
        return Response(status=204)
