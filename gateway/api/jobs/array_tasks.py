"""An array's tasks."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.viewsets import GenericViewSet

from gateway.api.pagination import Pages, read_query
from gateway.api.serializers import OptionalText, ResponseSerializer
from jobs.models import Job
from jobs.states import State
from jobs.tracking.array_tasks import sweep_of, tasks_of
from sites.specs.sweeps import parameters_of

STATES = [state.value for state in State]


class TaskSerializer(ResponseSerializer):
    id = serializers.IntegerField()
    parameters = serializers.DictField(
        child=serializers.CharField(allow_blank=True), help_text="Its values of a sweep."
    )
    state = serializers.ChoiceField(STATES)
    reason = OptionalText()
    detail = serializers.CharField()
    exit_code = serializers.IntegerField(allow_null=True)
    started_at = serializers.DateTimeField(allow_null=True)
    ended_at = serializers.DateTimeField(allow_null=True)


class TaskPageSerializer(ResponseSerializer):
    results = TaskSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class TaskQuerySerializer(ResponseSerializer):
    state = serializers.MultipleChoiceField(choices=STATES, required=False)
    limit = serializers.IntegerField(min_value=1, required=False, help_text=Pages.page_size_query_description)
    cursor = serializers.RegexField(r"^[0-9]{1,10}$", required=False, help_text=Pages.cursor_query_description)


class JobTasks(GenericViewSet[Job]):
    @extend_schema(operation_id="jobs_tasks_list", parameters=[TaskQuerySerializer], responses=TaskPageSerializer)
    @action(detail=True)
    def tasks(self, request: Request, pk: str) -> Response:
        """List an array's tasks, by ascending id. A job that is no array has none."""
        job = self.get_object()
        query = read_query(request, TaskQuerySerializer)
        states = query.get("state") or STATES
        first = int(query.get("cursor", 0))
        found = [(task, each) for task, each in tasks_of(job).items() if task >= first and each.state in states]
        limit = Pages().get_page_size(request)
        rest = found[limit:]
        sweep = sweep_of(job)
        page = {
            "results": [
                {"id": task, "parameters": parameters_of(sweep, task), **vars(report)} for task, report in found[:limit]
            ],
            "next": replace_query_param(request.build_absolute_uri(), "cursor", rest[0][0]) if rest else None,
        }
        return Response(TaskPageSerializer(page).data)
