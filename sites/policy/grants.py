"""Holding a job to its account's grant."""

from dataclasses import replace

from core.validation import LARGEST, quote_value
from sites.codes import AdviceCode, RuleCode
from sites.directives.parsed import Requested
from sites.policy.candidates import Candidates
from sites.policy.job_classes import place_class
from sites.policy.totals import Totals
from sites.profiles.model import Profile
from sites.specs.diagnostics import Diagnostics
from sites.specs.grant import Grant, JobClass
from sites.specs.wording import Change, amount


def fit_grant(
    totals: Totals, requested: Requested, candidates: Candidates, profile: Profile, grant: Grant, found: Diagnostics
) -> tuple[int, Candidates]:
    """Return the most memory that the job may have, and the nodes whose GPUs it may have."""
    most_gpus = LARGEST if grant.max_gpus_in_use is None else grant.max_gpus_in_use
    cards = {each: _largest_card(each, profile) if totals.gpus else LARGEST for each in grant.job_classes}

    def excess(job_class: JobClass) -> Change:
        memory = totals.memory or (LARGEST if totals.whole_memory else 1)
        most_gpu_memory = job_class.gpu_memory or cards[job_class]
        figures = {
            "gpus": (totals.gpus, min(job_class.gpus, most_gpus)),
            "gpu_memory": (requested.gpu_memory or 0, most_gpu_memory),
            "memory": (memory, job_class.memory),
            "disk": (requested.disk or 0, job_class.disk),
        }
        over: Change = {field: most for field, (asked, most) in figures.items() if asked > most}
        too_large = totals.gpus and min(node_type.gpu_memory for node_type in candidates.node_types) > cards[job_class]
        if too_large and job_class.gpus and "gpu_memory" not in over and not candidates.unlisted:
            smaller = place_class(job_class, profile, Diagnostics()).best
            over |= {"gpu_model": smaller.model} | ({"queue": smaller.queue} if requested.queues else {})
        return over

    if fitting := [each for each in grant.job_classes if not excess(each)]:
        chosen = max(fitting, key=lambda each: each.memory)
        if not profile.unlisted_gpus:
            too_large = [node_type.model for node_type in candidates.node_types if node_type.gpu_memory > cards[chosen]]
            candidates = replace(candidates, avoided=(*candidates.avoided, *too_large))
            candidates = candidates.where(lambda node_type: node_type.gpu_memory <= cards[chosen])
        return chosen.memory, candidates
    closest = min(grant.job_classes, key=lambda each: (bool(totals.gpus) and not each.gpus, len(excess(each))))
    over = excess(closest)
    for field, most in over.items():
        if field == "queue":
            continue
        if field == "gpus" and most == most_gpus:
            detail = f"The account may have {amount(field, most)} in use at once."
        elif field == "gpu_model":
            model = candidates.best.model
            class_name = quote_value(closest.name)
            detail = f"The job would get the {model}, a larger GPU than its class {class_name} has."
        else:
            detail = (
                f"The job fits none of the account's classes. The closest, {quote_value(closest.name)}, has at most "
            )
            detail += f"{amount(field, most)}."
        found.error(RuleCode.EXCEEDS_GRANT, field, detail, f"{found.ask_for(over)} Or apply for a larger grant.")
    return closest.memory, candidates


def check_exclusion(totals: Totals, candidates: Candidates, grant: Grant, found: Diagnostics) -> None:
    """Check that the grant covers all GPUs of the nodes that an exclusive job blocks."""
    blocked = totals.nodes * max(node_type.nodes.gpus for node_type in candidates.node_types)
    most = min(max(each.gpus for each in grant.job_classes), grant.max_gpus_in_use or LARGEST)
    if blocked > most:
        detail = f"The job would keep others from {amount('gpus', blocked)}, and the account may have {most}."
        found.error(RuleCode.EXCEEDS_GRANT, "exclusive", detail, "Remove --exclusive. Or apply for a larger grant.")


def _largest_card(job_class: JobClass, profile: Profile) -> int:
    """Return the GPU memory that a class may have.

    A class of 24G has the site's smallest card that covers it, and no larger.
    """
    return max(job_class.gpu_memory or 0, place_class(job_class, profile, Diagnostics()).best.gpu_memory)


def check_names(requested: Requested, queue: str, profile: Profile, grant: Grant | None, found: Diagnostics) -> None:
    """Refuse any QoS, scheduler account or reservation other than those that the job has anyway."""
    prescribed = profile.queues[queue].qos
    if prescribed and requested.qos not in (None, prescribed):
        detail = (
            f"In {queue} the QoS must be {prescribed}; with {quote_value(requested.qos)} the job would wait for ever."
        )
        found.error(RuleCode.QOS_MISMATCH, "qos", detail, f"Use --qos={prescribed}, or remove the option.")
    for field, what, asked, granted in (
        ("qos", "QoS", None if prescribed else requested.qos, grant and grant.qos),
        ("account", "scheduler account", requested.account, grant and grant.scheduler_account),
        ("reservation", "reservation", requested.reservation, grant and grant.reservation),
    ):
        granted = granted or profile.scheduler_settings.value_of(field)
        if asked and grant is None and not granted:
            detail = (
                f"The {what} comes from the account's grant. The job is refused unless that is {quote_value(asked)}."
            )
            found.warn(AdviceCode.DIRECTIVE_IGNORED, field, detail, "Remove the option.")
        elif asked and asked.lower() != str(granted or "").lower():
            code = RuleCode.QOS_MISMATCH if field == "qos" else RuleCode.NOT_GRANTED
            has = f"the {what} {granted}" if granted else f"no {what}"
            detail = f"The account's grant has {has}, not {quote_value(asked)}."
            found.error(code, field, detail, "Remove the option: jobgate sets what the grant has.")
