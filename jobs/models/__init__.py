from jobs.models.child_search import ChildSearch
from jobs.models.external_job import ExternalJob
from jobs.models.hint_reader import HintReader
from jobs.models.job import Job
from jobs.models.parts import ArrayTasks, Dependency, Label, Measurement, Payload
from jobs.models.sweep import Sweep
from jobs.models.template import JobTemplate
from jobs.models.totals import DayTotal, PeriodTotal, SizeTotal, UsageBatches, UserTotal
from jobs.models.web_process import WebProcess

__all__ = [
    "ArrayTasks",
    "ChildSearch",
    "DayTotal",
    "Dependency",
    "ExternalJob",
    "HintReader",
    "Job",
    "JobTemplate",
    "Label",
    "Measurement",
    "Payload",
    "PeriodTotal",
    "SizeTotal",
    "Sweep",
    "UsageBatches",
    "UserTotal",
    "WebProcess",
]
