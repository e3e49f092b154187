"""`jg top`."""

import sys
import time
from argparse import Namespace

from jobgate_client.cli.lookup import connect, find_job
from jobgate_client.cli.screen import say
from jobgate_client.cli.tables import print_json, print_table, runtime
from jobgate_client.cli.usage import share_of_memory
from jobgate_client.models import Job, JobUsage

MOST_JOBS = 20
REFRESH_SECONDS = 5
CLEAR_SCREEN = "\x1b[H\x1b[2J"


def top(given: Namespace) -> int:
    client = connect(given)
    named = given.job and find_job(client, given.job)
    owner = client.me().email
    refreshes = sys.stdout.isatty() and not given.json and not given.once
    while True:
        running = client.jobs.search(owner=owner, state="running", limit=MOST_JOBS)
        jobs = [client.jobs.get(named)] if named else [job for _, job in zip(range(MOST_JOBS), running, strict=False)]
        found = [(job, client.jobs.usage(job)) for job in jobs]
        if given.json:
            print_json({job.id: usage for job, usage in found})
            return 0
        print(CLEAR_SCREEN if refreshes else "", end="")
        print_table(
            ["ID", "NAME", "NODES", "TIME", "GPU", "GPU MEMORY", "CPUS", "MEMORY"], [_row(*each) for each in found]
        )
        for job, usage in found:
            for note in usage.notes:
                say(f"{job.id[:8]}: {note}")
        if not (refreshes and any(job.state == "running" for job in jobs)):
            return 0
        time.sleep(REFRESH_SECONDS)


def _row(job: Job, usage: JobUsage) -> list[object]:
    """Show the latest sample. An array has only means and peaks."""
    gpu, gpu_memory, cpus, memory = usage.gpu_percent, usage.gpu_memory_peak_mib, usage.cpus_busy, usage.memory_peak_mib
    if usage.points:
        now = usage.points[-1]
        gpu, gpu_memory, cpus, memory = now.gpu_percent, now.gpu_memory_mib, now.cpus_busy, now.memory_mib
    asked = job.placement if job.placement.nodes == 1 else None
    return [
        job.id[:8],
        job.name,
        job.nodes,
        runtime(job),
        None if gpu is None else f"{gpu:.0f}%",
        None if gpu_memory is None else share_of_memory(gpu_memory, usage.gpu_memory_mib),
        None if cpus is None else f"{cpus:.1f}" + (f" of {asked.cpus}" if asked else ""),
        None if memory is None else share_of_memory(memory, asked.memory_mib if asked else None),
    ]
