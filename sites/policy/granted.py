"""Holding a job to its account's grant."""

from dataclasses import replace

from sites.codes import AdviceCode, RuleCode
from sites.findings import Findings
from sites.grant import Grant, JobClass
from sites.policy.classes import place_class
from sites.policy.demand import Demand
from sites.policy.offer import Offer
from sites.policy.wording import Change, amount, ask_for
from sites.profiles import Profile
from sites.scripts.wishes import Wishes
from sites.validation import LARGEST, shown


def fit_grant(
    demand: Demand, wishes: Wishes, offer: Offer, profile: Profile, grant: Grant, found: Findings
) -> tuple[int, Offer]:
    """The most memory that the job may have, and the nodes whose GPUs it may have."""
    most_gpus = LARGEST if grant.max_gpus_in_use is None else grant.max_gpus_in_use
    cards = {each: _largest_card(each, profile) if demand.gpus else LARGEST for each in grant.job_classes}

    def excess(job_class: JobClass) -> Change:
        memory = demand.memory or (LARGEST if demand.whole_memory else 1)
        most_gpu_memory = job_class.gpu_memory or cards[job_class]
        figures = {
            "gpus": (demand.gpus, min(job_class.gpus, most_gpus)),
            "gpu_memory": (wishes.gpu_memory or 0, most_gpu_memory),
            "memory": (memory, job_class.memory),
            "disk": (wishes.disk or 0, job_class.disk),
        }
        over: Change = {field: most for field, (asked, most) in figures.items() if asked > most}
        too_large = demand.gpus and min(kind.gpu_memory for kind in offer.kinds) > cards[job_class]
        if too_large and job_class.gpus and "gpu_memory" not in over and not offer.unlisted:
            smaller = place_class(job_class, profile, Findings()).best
            over |= {"gpu_model": smaller.model} | ({"queue": smaller.queue} if wishes.queues else {})
        return over

    if fitting := [each for each in grant.job_classes if not excess(each)]:
        chosen = max(fitting, key=lambda each: each.memory)
        if not profile.unlisted_gpus:
            too_large = [kind.model for kind in offer.kinds if kind.gpu_memory > cards[chosen]]
            offer = replace(offer, avoided=(*offer.avoided, *too_large))
            offer = offer.where(lambda kind: kind.gpu_memory <= cards[chosen])
        return chosen.memory, offer
    closest = min(grant.job_classes, key=lambda each: (bool(demand.gpus) and not each.gpus, len(excess(each))))
    over = excess(closest)
    for field, most in over.items():
        if field == "queue":
            continue
        if field == "gpus" and most == most_gpus:
            detail = f"The account may have {amount(field, most)} in use at once."
        elif field == "gpu_model":
            detail = f"The job would get the {offer.best.model}, a larger GPU than its class {shown(closest.name)} has."
        else:
            detail = f"The job fits none of the account's classes. The closest, {shown(closest.name)}, has at most "
            detail += f"{amount(field, most)}."
        found.error(RuleCode.EXCEEDS_GRANT, field, detail, f"{ask_for(over)} Or apply for a larger grant.")
    return closest.memory, offer


def check_exclusion(demand: Demand, offer: Offer, grant: Grant, found: Findings) -> None:
    """A job that keeps other users from its nodes blocks all their GPUs, so the grant must cover them."""
    blocked = demand.nodes * max(kind.nodes.gpus for kind in offer.kinds)
    most = min(max(each.gpus for each in grant.job_classes), grant.max_gpus_in_use or LARGEST)
    if blocked > most:
        detail = f"The job would keep others from {amount('gpus', blocked)}, and the account may have {most}."
        found.error(RuleCode.EXCEEDS_GRANT, "exclusive", detail, "Remove --exclusive. Or apply for a larger grant.")


def _largest_card(job_class: JobClass, profile: Profile) -> int:
    """Cards come in steps: a class of 24G has the site's smallest card that covers it, and no larger one."""
    return max(job_class.gpu_memory or 0, place_class(job_class, profile, Findings()).best.gpu_memory)


def check_names(wishes: Wishes, queue: str, profile: Profile, grant: Grant | None, found: Findings) -> None:
    """A script may name only the QoS, scheduler account and reservation that the job has anyway."""
    prescribed = profile.queues[queue].qos
    if prescribed and wishes.qos not in (None, prescribed):
        detail = f"In {queue} the QoS must be {prescribed}; with {shown(wishes.qos)} the job would wait for ever."
        found.error(RuleCode.QOS_MISMATCH, "qos", detail, f"Use --qos={prescribed}, or remove the option.")
    for field, what, asked, granted in (
        ("qos", "QoS", None if prescribed else wishes.qos, grant and grant.qos),
        ("account", "scheduler account", wishes.account, grant and grant.scheduler_account),
        ("reservation", "reservation", wishes.reservation, grant and grant.reservation),
    ):
        granted = granted or profile.slurm.value_of(field)
        if asked and grant is None and not granted:
            detail = f"The {what} comes from the account's grant. The job is refused unless that is {shown(asked)}."
            found.warn(AdviceCode.DIRECTIVE_IGNORED, field, detail, "Remove the option.")
        elif asked and asked.lower() != str(granted or "").lower():
            code = RuleCode.QOS_MISMATCH if field == "qos" else RuleCode.NOT_GRANTED
            detail = (
                f"The account's grant has {f'the {what} {granted}' if granted else f'no {what}'}, not {shown(asked)}."
            )
            found.error(code, field, detail, "Remove the option: jobgate sets what the grant has.")
