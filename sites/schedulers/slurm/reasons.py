"""Slurm's reasons for waiting, as sentences."""

import re
from functools import lru_cache

HOLDS = {
    "JobHeldUser": "It is on hold until it is released.",
    "JobHeldAdmin": "The cluster's administrators have put it on hold.",
    "JobHoldMaxRequeue": "It was requeued too often and is on hold.",
    "launch failed requeued held": "It could not be started on its node and is on hold.",
    "user env retrieval failed requeued held": "Its node could not load the login's environment, and it is on hold.",
}

# Limits on one job, and settings that do not fit: no other job's end changes them.
_HOPELESS = re.compile(
    r"PerJob|PerNode|^QOSMin|^Invalid|NotAllowed|^PartitionTimeLimit|^PartitionConfig|^BadConstraints"
    r"|NeverSatisfied|MaxMemPerLimit|not permitted to use this partition|^ReservationDeleted"
)

_SENTENCES = {
    r"^None$": "The scheduler has not looked at it yet.",
    r"^Resources": "It waits for GPUs, cores or memory to become free.",
    r"^Priority": "Jobs with a higher priority are ahead of it.",
    r"^BeginTime": "Its earliest start time has not come yet.",
    r"^ReqNodeNotAvail|^Nodes required": "The nodes that it needs are down, reserved or in use.",
    r"^Reservation": "It waits for its reservation.",
    r"^Partition(Down|Inactive)": "Its queue is stopped for now.",
    r"^PartitionNodeLimit": "Its queue has too few nodes in service for it, or allows one job fewer.",
    r"^(Assoc|QOS)Grp(?!.*Run).*(Minutes|Wall)": "The allocation that it is charged to is used up.",
    r"^JobArrayTaskLimit": "As many of its tasks run as it allows at once.",
    r"^(Assoc|QOS|Max)": "Other jobs use up a limit that it shares with them.",
}


@lru_cache
def is_hopeless(reason: str) -> bool:
    return bool(_HOPELESS.search(reason))


@lru_cache
def explain(reason: str) -> str:
    if reason in HOLDS:
        return HOLDS[reason]
    if is_hopeless(reason):
        sentence = "It breaks a limit or a setting of the cluster."
    else:
        sentence = next((text for pattern, text in _SENTENCES.items() if re.search(pattern, reason)), "It waits.")
    return sentence if reason == "None" else f"{sentence[:-1]} (Slurm says: {reason[:200]})."
