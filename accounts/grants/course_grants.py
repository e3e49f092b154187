"""Passing a change of a course's grant on to a student, whose own grant may be larger."""

from typing import Any

from sites.specs.grant import Grant, JobClass

_LIMITS = ("max_gpus_in_use", "max_running_jobs", "gpu_hours")
MAX_CLASSES = 20


def follow_course(own: Grant, before: Grant, after: Grant) -> Grant:
    """Change what the student had from the course. What they alone were granted stays, unless it is less."""
    terms: dict[str, Any] = {}
    for name in Grant.model_fields.keys() - {"job_classes", "restricted"}:
        mine, old, new = (getattr(grant, name) for grant in (own, before, after))
        if mine == old:
            terms[name] = new
        elif name in _LIMITS and new != old:
            terms[name] = None if mine is None or new is None else max(mine, new)
    terms["restricted"] = sorted({*own.restricted} - {*before.restricted} | {*after.restricted})
    if after.job_classes != before.job_classes:
        terms["job_classes"] = _merged_classes(own.job_classes, before.job_classes, after.job_classes)
    grant = own.model_copy(update=terms)
    if grant.max_gpus_in_use and own.max_gpus_in_use != grant.max_gpus_in_use:
        largest = max(each.gpus for each in grant.job_classes)
        return grant.model_copy(update={"max_gpus_in_use": max(grant.max_gpus_in_use, largest)})
    return grant


def _merged_classes(own: list[JobClass], before: list[JobClass], after: list[JobClass]) -> list[JobClass]:
    kept = [mine for mine in own if mine not in before and not any(_covers(new, mine) for new in after)]
    added = [new for new in after if not any(_covers(mine, new) for mine in kept)]
    taken = {mine.name for mine in kept}
    added = [
        new.model_copy(update={"name": f"{new.name[:190]} (course)"}) if new.name in taken else new for new in added
    ]
    return [*kept, *added][:MAX_CLASSES]


def _covers(large: JobClass, small: JobClass) -> bool:
    figures = ("gpus", "gpu_memory", "memory", "disk")
    is_as_large = all((getattr(large, name) or 0) >= (getattr(small, name) or 0) for name in figures)
    return is_as_large and large.gpu_model == small.gpu_model
