"""The schedulers that jobgate knows."""

from sites.directives.dialect import Dialects
from sites.profiles.model import Profile
from sites.schedulers.base import Scheduler
from sites.schedulers.gridengine.scheduler import GridEngine
from sites.schedulers.slurm.scheduler import Slurm

# Discovery takes the first whose submit command it finds, and Slurm can have a `qsub` of its own.
SCHEDULERS: dict[str, Scheduler] = {each.settings_model.key: each for each in (Slurm(), GridEngine())}


def scheduler_of(profile: Profile) -> Scheduler:
    return SCHEDULERS[profile.scheduler]


def dialects_for(profile: Profile) -> Dialects:
    own = scheduler_of(profile)
    return Dialects(own.dialect, [each.dialect for each in SCHEDULERS.values() if each is not own])
