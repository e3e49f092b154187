"""Jobs in replies, and the parameters that select them."""

from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db.models import QuerySet
from django_filters import CharFilter, FilterSet, IsoDateTimeFilter, MultipleChoiceFilter, UUIDFilter
from rest_framework import serializers

from accounts.models import User
from gateway.api.serializers import OptionalText, ProblemSerializer, ResponseSerializer
from jobs.models import Job
from jobs.states import State
from jobs.tracking.long_poll import LONGEST_SECONDS
from sites.models import Site

EPOCH = MinValueValidator(datetime(1970, 1, 1, tzinfo=UTC))
FAR = MaxValueValidator(datetime(9999, 1, 1, tzinfo=UTC))

ID_START = RegexValidator(r"\A([0-9a-fA-F]-?){1,32}\Z", "An id has up to 32 hexadecimal digits.")


class PlacementSerializer(ResponseSerializer):
    """Totals for the job, or for each task of an array. Null means that the scheduler decides."""

    site = serializers.CharField()
    queue = serializers.CharField(allow_null=True)
    gpu_model = serializers.CharField(allow_null=True)
    nodes = serializers.IntegerField()
    gpus = serializers.IntegerField()
    cpus = serializers.IntegerField()
    memory_mib = serializers.IntegerField(allow_null=True)
    walltime_seconds = serializers.IntegerField()
    why = serializers.CharField(allow_blank=True)


class JobSerializer(ResponseSerializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    state = serializers.ChoiceField([state.value for state in State])
    reason = OptionalText(help_text="Why it waits, or why it ended as it did. `docs/codes.md` lists the reasons.")
    detail = serializers.CharField()
    exit_code = serializers.IntegerField(allow_null=True)
    scheduler_job_id = OptionalText()
    requested = OptionalText(
        source="pending_action", help_text="A `cancel`, `hold` or `release` that is not carried out yet."
    )
    held_by_admin = serializers.BooleanField(help_text="Only an administrator can release it.")
    account = serializers.UUIDField(source="account_id")
    owner = serializers.CharField()
    labels = serializers.DictField(child=serializers.CharField(allow_blank=True))
    task_counts = serializers.DictField(
        child=serializers.IntegerField(), allow_null=True, help_text="Of an array: how many tasks are in each state."
    )
    interactive = serializers.BooleanField()
    app = OptionalText(help_text="The app that it serves.")
    idle_ends_at = serializers.DateTimeField(allow_null=True, help_text="When an idle app is ended, unless it is used.")
    nodes = OptionalText(help_text="As the scheduler writes them. Grid Engine names only the first.")
    workdir = OptionalText(
        help_text="Where it starts: in the workspace, or an absolute path on a personal Unix account."
    )
    tunnel_url = serializers.SerializerMethodField(help_text="The start of the addresses of WebSockets into it.")
    joined_output = serializers.BooleanField(help_text="Both streams go to one log, which either `stream` gives.")
    batch = serializers.UUIDField(allow_null=True, help_text="The same for all jobs of one `/jobs/bulk`.")
    resubmit_of = serializers.UUIDField(source="resubmit_of_id", allow_null=True)
    parent = serializers.UUIDField(  # type: ignore[assignment]
        source="parent_id", allow_null=True, help_text="The job that submitted it."
    )
    driver = serializers.BooleanField()
    placement = PlacementSerializer()
    warnings = ProblemSerializer(many=True)
    created_at = serializers.DateTimeField()
    started_at = serializers.DateTimeField(allow_null=True)
    ended_at = serializers.DateTimeField(allow_null=True)

    def get_tunnel_url(self, job: Job) -> str:
        return f"ws{settings.TUNNEL_URL.removeprefix('http')}/tunnel/jobs/{job.pk}"


job_as_json = JobSerializer().to_representation  # a new serializer would copy its fields for each job


class JobAvailabilitySerializer(ResponseSerializer):
    """Whether the cluster has room for the job now."""

    free_now = serializers.BooleanField(allow_null=True, help_text="Null if that is not known.")
    detail = serializers.CharField()
    gpus_free = serializers.IntegerField(allow_null=True, help_text="Of those that the job may get.")
    gpus_total = serializers.IntegerField(allow_null=True)
    age_seconds = serializers.IntegerField(allow_null=True, help_text="How old these figures are.")


class CheckResult(ResponseSerializer):
    ok = serializers.BooleanField(source="verdict.ok")
    errors = ProblemSerializer(source="verdict.errors", many=True)  # type: ignore[assignment]
    warnings = ProblemSerializer(source="verdict.warnings", many=True)
    placement = PlacementSerializer(source="verdict.placement", allow_null=True)
    availability = JobAvailabilitySerializer(allow_null=True)


class ElsewhereSerializer(CheckResult):
    """The same job on another of your accounts."""

    account = serializers.UUIDField(source="account.pk")
    site = serializers.CharField(source="account.site.name")


class VerdictSerializer(CheckResult):
    directives = serializers.ListField(
        source="verdict.directives", child=serializers.CharField(), help_text="The scheduler's options."
    )
    elsewhere = ElsewhereSerializer(many=True, help_text="Your accounts on other sites. Without an account, all.")


class Seconds(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        return super().to_internal_value(str(data).strip().removesuffix("s"))


class WaitSerializer(ResponseSerializer):
    wait = Seconds(
        min_value=0, default=0, help_text=f"Seconds, of which {LONGEST_SECONDS} count, to wait for the state to change."
    )
    state = serializers.ChoiceField(
        [state.value for state in State], required=False, help_text="The state that you know. Any other ends the wait."
    )


class SubmitQuerySerializer(ResponseSerializer):
    wait = Seconds(
        min_value=0,
        default=0,
        help_text=f"Seconds, of which {LONGEST_SECONDS} count, to wait until the scheduler has the job.",
    )


class JobFilter(FilterSet):  # type: ignore[misc]
    state = MultipleChoiceFilter(choices=[(state.value, state.value) for state in State], distinct=False)
    id = CharFilter(method="with_id", validators=[ID_START], help_text="The start of the id.")
    account = UUIDFilter("account_id")
    site = CharFilter(method="with_site")
    owner = CharFilter(method="with_owner", help_text="A mail address.")
    batch = UUIDFilter()
    parent = UUIDFilter("parent_id")
    name = CharFilter(strip=False)
    label = CharFilter(method="with_label", help_text="`NAME=VALUE`, or `NAME` for any value.")
    created_after = IsoDateTimeFilter("created_at", "gt", validators=[EPOCH, FAR])
    created_before = IsoDateTimeFilter("created_at", "lt", validators=[EPOCH, FAR])

    def with_id(self, jobs: QuerySet[Job], _field: str, start: str) -> Any:
        digits = start.replace("-", "")
        return jobs.filter(pk__range=(digits.ljust(32, "0"), digits.ljust(32, "f")))

    # These look the key up first: behind a join, the database cannot tell how many jobs it has, nor use their order.
    def with_site(self, jobs: QuerySet[Job], _field: str, name: str) -> Any:
        return jobs.filter(site__in=list(Site.objects.filter(name__iexact=name).values_list("pk", flat=True)))

    def with_owner(self, jobs: QuerySet[Job], _field: str, email: str) -> Any:
        return jobs.filter(owner__in=list(User.objects.filter(email__iexact=email)))

    def with_label(self, jobs: QuerySet[Job], _field: str, text: str) -> Any:
        name, has_value, value = text.partition("=")
        return jobs.filter(label_rows__name=name, **({"label_rows__value": value} if has_value else {}))
