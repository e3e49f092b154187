"""Running one script through a real gateway and straight on its scheduler, to compare what it reports."""

from itertools import count
from random import Random

from tests.support.clusters import ask
from tests.support.waiting import eventually

_folders = count()


def header(prefix, choices, seed):
    """Take one choice of each list, and write them in a random order."""
    random = Random(seed)
    options = [option for option in map(random.choice, choices) if option]
    random.shuffle(options)
    return "".join(f"{prefix} {option}\n" for option in options)


def both_ways(account, cluster, command, script, *, together=True):
    """Return the job as the gateway has it, its report, and the report under `command`, which is sbatch or qsub.

    The script starts in a folder that holds `sub/` and `in.txt`, and reports by making `report` there. With
    `together`, the two jobs run at the same time, so the cluster needs room for both.
    """
    number = next(_folders)
    direct, through = cluster.home / f"direct-{number}", account.workspace / f"through-{number}"
    for folder in (direct, through):
        ask(cluster, f"mkdir -p {folder}/sub && cd {folder} && echo top >in.txt && echo below >sub/in.txt")
    ask(cluster, f"cd {direct} && cat >job.sh && {command} job.sh", input=script)
    if not together:
        _report(direct)
        eventually(lambda: not ask(cluster, "squeue -h" if command == "sbatch" else "qstat"))
    job = account.submit(script, {}, workdir=through.name, script_name="job.sh")
    return job, _report(through, explain=lambda: (account.job(job), account.log(job))), _report(direct)


def _report(folder, explain=lambda: None):
    file = folder / "report"
    eventually(file.exists, explain=explain)
    return file.read_text().replace(str(folder), "FOLDER").splitlines()
