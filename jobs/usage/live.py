"""What a running job has used so far, read from its folder. It costs the scheduler nothing."""

import shlex

from django.core.cache import cache

from jobs.models import Job
from jobs.usage.statistics import Figures, figures_of
from sites import connections
from sites.job_folder.samples import read_samples, samples_code

KEEP_SECONDS = 2


def read_live_figures(job: Job) -> Figures:
    """Raise SshError if the cluster does not answer."""
    key = f"figures {job.pk}"
    figures: Figures | None = cache.get(key)
    if figures is None:
        code = f"(cd {shlex.quote(job.folder)} || exit; {samples_code(is_array=bool(job.tasks), has_gpus=False)})"
        answer = connections.run(job.site, job.account.unix_user, {"samples": code})["samples"]
        figures = figures_of(read_samples(answer.text), tasks=job.tasks, gpus=job.placement["gpus"])
        cache.set(key, figures, KEEP_SECONDS)
    return figures
