"""Grid Engine's implementation of the interface. Each part has a module of its own."""

from collections.abc import Iterable, Sequence

from core.errors import Problem
from sites.discovery.draft import Draft
from sites.discovery.survey import QueueFacts, Survey
from sites.policy.plan import Plan, SchedulerOptions
from sites.profiles.model import Gpu, Profile
from sites.schedulers.base import Call
from sites.schedulers.gridengine import children, discovery, doctor, nodes, options
from sites.schedulers.gridengine.commands import GridEngineCommands
from sites.schedulers.gridengine.directives.dialect import GridEngineDialect
from sites.schedulers.gridengine.settings import GridEngineSettings, inconsistencies
from sites.schedulers.gridengine.survey import GridEngineSurvey, survey_grid_engine
from sites.schedulers.nodes import Gpus, Node
from sites.schedulers.records import Description, Submission
from sites.specs.diagnostics import Diagnostics
from sites.specs.grant import Grant
from sites.specs.job import JobSpec
from sites.ssh.framing import Answer, timeout
from sites.ssh.programs import Run


class GridEngine(GridEngineCommands):
    settings_model = GridEngineSettings
    dialect = GridEngineDialect()
    stand_in_header = children.STAND_IN_HEADER
    hold_option = "-h"
    dry_run_option = "-w v"
    accounting_fix = "Share qacct's file with the login hosts, unless no job has ended yet."

    def profile_problems(self, profile: Profile) -> Iterable[Problem]:
        return inconsistencies(profile)

    def with_default_memory(self, plan: Plan, most: int | None) -> Plan:
        return options.with_default_memory(plan, most)

    def options(self, plan: Plan, spec: JobSpec, found: Diagnostics) -> SchedulerOptions:
        return options.qsub_options(plan, found)

    def read_submission(self, call: Call, profile: Profile, found: Diagnostics) -> Submission:
        return children.read_submission(call, found)

    def describe_command(self, user: str, job_ids: Sequence[str]) -> str:
        return children.describe_command(job_ids)

    def read_descriptions(self, answer: Answer, grant: Grant) -> list[Description]:
        return children.read_descriptions(answer, grant)

    def nodes_command(self, profile: Profile) -> str:
        return nodes.nodes_command(nodes.gpu_names(profile))

    def read_nodes(self, answer: Answer, profile: Profile) -> list[Node]:
        return nodes.read_nodes(answer, nodes.gpu_names(profile))

    def gpus_by_model(self, node: Node, profile: Profile) -> list[Gpus]:
        return nodes.gpus_by_model(node, profile)

    def survey(self, run: Run, profile: Profile | None) -> Survey:
        return survey_grid_engine(run, nodes.gpu_names(profile) if profile else [])

    def describe(self, survey: Survey, queues: list[QueueFacts], draft: Draft) -> None:
        assert isinstance(survey, GridEngineSurvey)
        discovery.describe_sge(survey, queues, draft)

    def grant_names(self, run: Run) -> dict[str, list[str]]:
        answer = run({"projects": f"LC_ALL=C {timeout(0.4)} qconf -sprjl"})["projects"]
        if answer.status == 0:
            return {"scheduler_account": answer.text.split()}
        return {"scheduler_account": []} if "no project list defined" in answer.text else {}

    def profile_mismatches(self, profile: Profile, survey: Survey) -> Iterable[str]:
        assert isinstance(survey, GridEngineSurvey)
        return doctor.spelling_mismatches(profile, survey)

    def gpu_name(self, gpu: Gpu, profile: Profile) -> str | None:
        return doctor.gpu_resource(gpu, profile)

    def count_gpus(self, node: Node, gpu: Gpu, profile: Profile) -> float:
        return doctor.count_gpus(node, gpu, profile)

    def node_memory(self, node: Node, profile: Profile) -> int:
        return doctor.node_memory(node, profile)
