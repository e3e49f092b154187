"""Slurm's implementation of the interface. Each part has a module of its own."""

from collections.abc import Iterable, Sequence

from sites.discovery.draft import Draft
from sites.discovery.survey import QueueFacts, Survey
from sites.policy.plan import Plan, SchedulerOptions
from sites.profiles.model import Gpu, Profile
from sites.schedulers.base import Association, Call, JobVisibility, LeasedUser, LimitsOutcome
from sites.schedulers.nodes import Gpus, Node
from sites.schedulers.records import Description, QueueDefaults, Submission
from sites.schedulers.slurm import account_limits, associations, children, defaults, discovery, doctor, nodes, options
from sites.schedulers.slurm.commands import SlurmCommands
from sites.schedulers.slurm.directives.dialect import SlurmDialect
from sites.schedulers.slurm.settings import SlurmSettings
from sites.schedulers.slurm.survey import survey_slurm
from sites.specs.diagnostics import Diagnostics
from sites.specs.grant import Grant
from sites.specs.job import JobSpec
from sites.ssh.framing import Answer
from sites.ssh.programs import Run


class Slurm(SlurmCommands):
    settings_model = SlurmSettings
    dialect = SlurmDialect()
    stand_in_header = children.STAND_IN_HEADER
    hold_option = "--hold"
    has_user_limits = True
    dry_run_option = "--test-only"
    accounting_fix = "Set up slurmdbd."
    visibility_fix = "On Slurm with PrivateData=jobs, run `sacctmgr modify user {user} set AdminLevel=Operator`."

    def with_default_memory(self, plan: Plan, most: int | None) -> Plan:
        return options.with_default_memory(plan, most)

    def options(self, plan: Plan, spec: JobSpec, found: Diagnostics) -> SchedulerOptions:
        return options.sbatch_options(plan, spec, found)

    def read_submission(self, call: Call, profile: Profile, found: Diagnostics) -> Submission:
        return children.read_submission(call, profile, found)

    def describe_command(self, user: str, job_ids: Sequence[str]) -> str:
        return children.describe_command(user)

    def read_descriptions(self, answer: Answer, grant: Grant) -> list[Description]:
        return children.read_descriptions(answer, grant)

    def nodes_command(self, profile: Profile) -> str:
        return nodes.nodes_command()

    def read_nodes(self, answer: Answer, profile: Profile) -> list[Node]:
        return nodes.read_nodes(answer)

    def gpus_by_model(self, node: Node, profile: Profile) -> list[Gpus]:
        return nodes.gpus_by_model(node, profile)

    def defaults_command(self) -> str:
        return defaults.defaults_command()

    def read_defaults(self, answer: Answer) -> dict[str, QueueDefaults]:
        return defaults.read_defaults(answer)

    def apply_user_limits(self, run: Run, control_user: str, profile: Profile, user: LeasedUser) -> LimitsOutcome:
        return account_limits.apply_limits(run, control_user, profile, user)

    def survey(self, run: Run, profile: Profile | None) -> Survey:
        return survey_slurm(run)

    def describe(self, survey: Survey, queues: list[QueueFacts], draft: Draft) -> None:
        discovery.describe_slurm(survey, queues, draft)

    def associations(self, run: Run) -> list[Association] | None:
        return associations.associations(run)

    def grant_names(self, run: Run) -> dict[str, list[str]]:
        return associations.grant_names(run)

    def job_visibility(self, run: Run, user: str) -> JobVisibility:
        return doctor.job_visibility(run, user)

    def profile_mismatches(self, profile: Profile, survey: Survey) -> Iterable[str]:
        return doctor.array_mismatches(profile, survey)

    def gpu_name(self, gpu: Gpu, profile: Profile) -> str | None:
        return gpu.gres_type or gpu.feature

    def count_gpus(self, node: Node, gpu: Gpu, profile: Profile) -> float:
        return doctor.count_gpus(node, gpu)
