"""The job classes of an account request, checked by the same rules as jobs."""

from collections.abc import Sequence
from dataclasses import replace

from core.codes import InputCode
from core.errors import Problem
from core.validation import quote_value
from sites.codes import RuleCode
from sites.directives.parsed import Amount, Requested
from sites.policy import advice, limits
from sites.policy.candidates import Candidates, candidates_with_gpu, candidates_without_gpu
from sites.policy.totals import compute_totals
from sites.profiles.model import Profile
from sites.specs.diagnostics import Diagnostics
from sites.specs.grant import Grant, JobClass


def check_job_classes(classes: Sequence[JobClass], profile: Profile) -> tuple[list[Problem], list[Problem]]:
    """Check job classes against a site. Return the errors and the warnings."""
    errors: list[Problem] = []
    warnings: list[Problem] = []
    for index, job_class in enumerate(classes):
        found = Diagnostics(prefix=f"job_classes.{index}")
        for field in ("gpu_memory", "memory", "disk"):
            if getattr(job_class, field) == 0:
                found.error(InputCode.INVALID_VALUE, field, "Zero is not a size.", 'Give one such as "16G".')
        # Release 0.1.0 called every class without a name "default".
        if job_class.name != "default" and job_class.name.casefold() in (
            each.name.casefold() for each in classes[:index]
        ):
            detail = f"Two job classes are called {quote_value(job_class.name)}."
            found.error(InputCode.INVALID_VALUE, f"{found.prefix}.name", detail, "Give each a name of its own.")
        place_class(job_class, profile, found)
        # A class is an upper bound: its jobs need not use all of it, so it need not fill whole nodes.
        errors += [error for error in found.errors if error.code != RuleCode.WHOLE_NODES_REQUIRED]
        warnings += found.warnings
    return errors, warnings


def grant_for(classes: Sequence[JobClass], profile: Profile) -> Grant:
    """Make a grant of what was asked, with the restricted GPUs that it needs."""
    node_types = [place_class(job_class, profile, Diagnostics()).best for job_class in classes if job_class.gpus]
    restricted = {node_type.model for node_type in node_types if node_type.gpu and node_type.gpu.restricted}
    return Grant(job_classes=list(classes), restricted=sorted(restricted))


def place_class(job_class: JobClass, profile: Profile, found: Diagnostics) -> Candidates:
    """Find where the largest job of the class would go."""
    requested = Requested(gpus=Amount(job_class.gpus), memory=Amount(job_class.memory or 1), disk=job_class.disk)
    if job_class.gpus:
        requested.gpu_memory = job_class.gpu_memory
        requested.gpu_models = [job_class.gpu_model] if job_class.gpu_model else []
        candidates = candidates_with_gpu(requested, profile, found, on_request=True)
    else:
        candidates = candidates_without_gpu([], profile, found, setup=False)
    totals, candidates = compute_totals(requested, candidates, profile, spread=True)
    candidates = limits.fit(replace(totals, cpus=totals.nodes), requested, candidates, profile, found)
    if job_class.gpus and not found.errors:
        advice.on_resources(totals, requested, candidates, profile, found)
        advice.on_restriction(candidates, profile, found)
    return candidates
