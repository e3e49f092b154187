"""Warnings about a job that is allowed, but may not do what its owner hopes."""

from core.units import format_duration, format_size
from sites.codes import AdviceCode
from sites.directives.parsed import Requested
from sites.directives.text import calls, commands_with
from sites.policy.candidates import Candidates
from sites.policy.totals import Totals
from sites.profiles.model import Profile
from sites.specs.diagnostics import Diagnostics
from sites.specs.grant import Grant
from sites.specs.verdict import Launch
from sites.specs.wording import amount


def on_resources(
    totals: Totals, requested: Requested, candidates: Candidates, profile: Profile, found: Diagnostics
) -> None:
    advice = profile.advice
    best = candidates.best
    floor = requested.gpu_memory or 0
    usable = best.gpu and best.gpu.usable_memory
    if usable and usable < floor <= best.gpu_memory:
        detail = f"The {best.model} has {format_size(best.gpu_memory)} by name, of which {usable}M are usable."
        found.warn(AdviceCode.GPU_MEMORY_NOMINAL, "gpu_memory", detail, f"Make sure that the job fits into {usable}M.")
    if 0 < floor <= (advice.small_gpu_memory or 0):
        detail = f"The job needs {amount('gpu_memory', floor)}, and takes a card of {format_size(best.gpu_memory)}."
        found.warn(AdviceCode.SMALLER_GPU_ADVISED, "gpu_memory", detail, "Use a smaller machine, if you have one.")
    if advice.usual_gpus and totals.gpus > advice.usual_gpus:
        detail = f"The usual job on {profile.name} has {amount('gpus', advice.usual_gpus)}; this one has {totals.gpus}."
        found.warn(AdviceCode.CHECK_SCALING, "gpus", detail, "Check that the program runs faster with more.")
    if advice.memory_per_gpu and (totals.memory or 0) > (share := advice.memory_per_gpu * totals.gpus):
        detail = f"The fair share of {amount('gpus', totals.gpus)} is {amount('memory', share)}. More may idle others."
        found.warn(
            AdviceCode.MEMORY_ABOVE_SHARE, "memory", detail, f"If it will do: {found.ask_for({'memory': share})}"
        )


def on_restriction(candidates: Candidates, profile: Profile, found: Diagnostics) -> None:
    if candidates.best.gpu and candidates.best.gpu.restricted:
        detail = (
            f"This needs the {candidates.best.model}, which {profile.name} gives only to accounts whose grant names it."
        )
        found.warn(AdviceCode.RESTRICTED_RESOURCE, "gpu_model", detail, "An administrator decides on it.")


def on_thresholds(gpus: int, walltime: int, launch: Launch, profile: Profile, found: Diagnostics) -> None:
    most = profile.approval
    if most.gpus is not None and gpus * launch.tasks_at_once > most.gpus:
        about = "gpus"
        what = f"{amount('gpus', most.gpus)} at once"
    elif most.walltime and walltime > most.walltime:
        about = "walltime"
        what = format_duration(most.walltime)
    elif most.gpu_hours is not None and gpus * walltime * (len(launch.tasks) or 1) > most.gpu_hours * 3600:
        about = "walltime"
        what = f"{most.gpu_hours} GPU hours"
    else:
        return
    detail = f"On {profile.name} a job of more than {what} waits for an administrator's approval."
    found.warn(AdviceCode.APPROVAL_NEEDED, about, detail, "Wait for that, or send a smaller job.")


def on_job_without_gpu(script: str, cuda: str | None, found: Diagnostics) -> None:
    """Warn if a script that uses a GPU asks for none, which is most likely a forgotten option."""
    sign = next(commands_with(script, r"nvidia-smi|CUDA_VISIBLE_DEVICES|SGE_GPU"), None)
    if (sign or cuda) and not (found.counts[AdviceCode.GPU_NOT_REQUESTED] or found.errors):
        detail = "The job seems to use a GPU, but asks for none and will see none."
        found.warn(AdviceCode.GPU_NOT_REQUESTED, "gpus", detail, f"If it needs one: {found.ask_for({'gpus': 1})}")


def on_gpu_job(
    totals: Totals,
    requested: Requested,
    walltime: int,
    script: str,
    profile: Profile,
    grant: Grant | None,
    found: Diagnostics,
) -> None:
    advice = profile.advice
    unstated = [field for field in ("cpus", "memory") if not getattr(requested, field) and not totals.exclusive]
    if advice.small_defaults and unstated:
        gets = " and ".join(amount(field, getattr(totals, field)) for field in unstated if getattr(totals, field))
        detail = f"The job gets only {gets or 'the default memory'}, which may starve its GPU."
        found.warn(
            AdviceCode.DEFAULT_RESOURCES,
            unstated[0],
            detail,
            f"Give {' and '.join(f'`{field}`' for field in unstated)}.",
        )
    short = advice.contributed_walltime
    if short and walltime > short and not (grant and grant.contributor):
        nodes = f"{advice.contributed_nodes or 'Some'} of the nodes"
        detail = f"{nodes} were bought by groups and give others {format_duration(short)}, so this job may wait longer."
        found.warn(
            AdviceCode.FEWER_NODES_ELIGIBLE, "walltime", detail, f"If it will do: {found.ask_for({'walltime': short})}"
        )
    if advice.srun and not any(calls(script, "srun")):
        detail = f"On {profile.name} a program gets its GPU only through srun, which the script never calls."
        found.warn(AdviceCode.SRUN_MISSING, "script", detail, "Put srun before the program: `srun python train.py`.")


def on_slices(totals: Totals, candidates: Candidates, found: Diagnostics) -> None:
    best = candidates.best
    if best.gpu and best.gpu.is_slice and totals.gpus > totals.tasks:
        detail = (
            f"The {best.model} is a slice of a card. A process sees only one slice, and slices cannot work together."
        )
        found.warn(AdviceCode.SEVERAL_SLICES, "gpus", detail, "Ask for one larger slice, or for whole GPUs.")
