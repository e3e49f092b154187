"""The schema's examples. The tests send the requests to the API."""

from drf_spectacular.utils import OpenApiExample

from core.codes import InputCode
from core.errors import Problem
from sites.codes import RuleCode

APPLICATION = OpenApiExample(
    "A student's request",
    {
        "site": "demo",
        "project": "Protein folding",
        "description": "Training a structure model for a master's thesis.",
        "duration_months": 6,
        "tutor_email": "tutor@example.edu",
        "personal_data": False,
        "job_classes": [{"name": "train", "gpus": 1, "gpu_memory": "32G", "memory": "64G", "disk": "500G"}],
    },
    request_only=True,
)
AS_ASKED = OpenApiExample("As asked", {"note": "Welcome."}, request_only=True)
SMALLER = OpenApiExample(
    "With less",
    {"duration_months": 3, "job_classes": [{"gpus": 1, "gpu_memory": "32G", "memory": "32G", "disk": "100G"}]},
    request_only=True,
)
MORE_TIME = OpenApiExample("Three more months", {"duration_months": 3, "description": "A revision."}, request_only=True)
MEMBER = OpenApiExample("A fellow student", {"email": "member@example.edu"}, request_only=True)
UPDATE = OpenApiExample("Two hours", {"walltime": "2h"}, request_only=True)
APP = OpenApiExample(
    "A notebook", {"app": "jupyter", "resources": {"gpus": 1, "memory": "16G", "walltime": "2h"}}, request_only=True
)
JOB = OpenApiExample(
    "One GPU",
    {
        "name": "train",
        "script": "#!/bin/bash\nsrun printenv CUDA_VISIBLE_DEVICES SEED\n",
        "resources": {"gpus": 1, "gpu_memory": "24G", "cpus": 5, "memory": "20G", "walltime": "59m"},
        "modules": ["cuda"],
        "env": {"SEED": "1"},
    },
    request_only=True,
)
OWN_SCRIPT = OpenApiExample(
    "A script with its own directives",
    {"script": "#!/bin/bash\n#SBATCH --gres=gpu:1 --mem=8G --time=30\nsrun hostname\n"},
    request_only=True,
)
BATCH = OpenApiExample(
    "One job after another",
    {"jobs": [JOB.value, JOB.value | {"name": "evaluate", "depends_on": [0]}]},
    request_only=True,
)
STUDENTS = OpenApiExample("Two latecomers", {"students": ["one@example.edu", "two@example.edu"]}, request_only=True)
LONGER = OpenApiExample("With more time", {"resources": {"walltime": "4h"}, "env": {"SEED": None}}, request_only=True)
LABELS = OpenApiExample("One set, one removed", {"labels": {"best": "yes", "draft": None}}, request_only=True)
TOKEN = OpenApiExample("For a dashboard", {"name": "dashboard", "read_only": True, "days": 90}, request_only=True)
USER = OpenApiExample("An employee", {"email": "new.tutor@example.edu", "employee": True}, request_only=True)
DETAILS = OpenApiExample("Another institute", {"institute": "Physics"}, request_only=True)
ROLES = OpenApiExample("An administrator of one site", {"admin": True, "sites": ["demo"]}, request_only=True)
GRANT = OpenApiExample("More time, no budget", {"duration_months": 3, "gpu_hours": None}, request_only=True)
UNIX_USER = OpenApiExample("The owner's own", {"unix_user": "student1"}, request_only=True)
SETTLEMENT = OpenApiExample("It has completed", {"outcome": "completed"}, request_only=True)
HANDOVER = OpenApiExample(
    "A new tutor",
    {"accounts": ["3f2b8c1e-5d0a-4c57-9b1f-2a6e7d4c9e10"], "role": "tutor", "email": "new.tutor@example.edu"},
    request_only=True,
)
WINDOW = OpenApiExample(
    "A morning",
    {"site": "demo", "starts_at": "2099-01-10T08:00:00+01:00", "ends_at": "2099-01-10T12:00:00+01:00"},
    request_only=True,
)
IMPORT = OpenApiExample(
    "A check of one row",
    {
        "site": "demo",
        "csv": "owner,project,job_classes,end_date\none@example.edu,Thesis,gpus=1 memory=32G disk=100G,2099-09-30\n",
        "dry_run": True,
    },
    request_only=True,
)

PROBLEMS = {
    400: Problem(InputCode.INVALID_VALUE, "'20' has no unit.", 'Give a size such as "20G".', "resources.memory"),
    422: Problem(RuleCode.TOO_MANY_CPUS, "The site allows 10 CPUs for each GPU.", "Ask for 10.", "resources.cpus"),
}
