"""What a job has used."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from gateway.api.authentication import caller
from gateway.api.serializers import ProblemSerializer, ResponseSerializer
from jobs.models import Job
from jobs.usage.measurements import usage_of_job


class GpuUseSerializer(ResponseSerializer):
    percent = serializers.FloatField()
    memory_peak_mib = serializers.IntegerField()
    memory_mib = serializers.IntegerField()


class UsagePointSerializer(ResponseSerializer):
    """Means and peaks from the point before up to `seconds` after the script's start."""

    seconds = serializers.FloatField()
    gpu_percent = serializers.FloatField(allow_null=True)
    gpu_memory_mib = serializers.IntegerField(allow_null=True)
    cpus_busy = serializers.FloatField()
    memory_mib = serializers.IntegerField()


class JobUsageSerializer(ResponseSerializer):
    """Null is what was not measured. The job's `placement` has what it asked for."""

    complete = serializers.BooleanField(
        source="is_whole", help_text="The figures cover all of its nodes, tasks, GPUs and time."
    )
    notes = serializers.ListField(child=serializers.CharField(), help_text="What was not measured, and why.")
    measured_seconds = serializers.FloatField(help_text="Of an array, the sum over its tasks.")
    gpu_percent = serializers.FloatField(allow_null=True, help_text="How much of the time its GPUs were busy.")
    gpu_memory_peak_mib = serializers.IntegerField(allow_null=True, help_text="On the fullest GPU.")
    gpu_memory_mib = serializers.IntegerField(allow_null=True, help_text="What that GPU has.")
    gpus = GpuUseSerializer(many=True)
    cpus_busy = serializers.FloatField(allow_null=True, help_text="CPU time over the time measured.")
    memory_peak_mib = serializers.IntegerField(allow_null=True)
    points = UsagePointSerializer(many=True, help_text="At most 120. An array has none.")
    advice = ProblemSerializer(many=True)


class JobUsage(GenericViewSet[Job]):
    @extend_schema(responses=JobUsageSerializer)
    @action(detail=True)
    def usage(self, request: Request, pk: str) -> Response:
        """Show what a job has used so far of its GPUs, CPUs and memory, with advice once it has ended."""
        return Response(JobUsageSerializer(usage_of_job(self.get_object(), caller(request))).data)
