"""Running a project again, a driver's jobs, and importing accounts."""

import time

from tests.bench.figures import Figure, timed
from tests.bench.rig import SBATCH
from tests.support.clusters import ask
from tests.support.terminal import Terminal
from tests.support.waiting import eventually

LOOP = "began=$EPOCHREALTIME; for _ in {{1..1000}}; do {} >/dev/null || exit; done; echo $began $EPOCHREALTIME"


def second_run(rig):
    terminal = Terminal.of(rig.folder / "laptop", rig.gateway, rig.near.account)
    terminal.write({f"package{n // 100}/module{n}.py": f"NUMBER = {n}\n" * 100 for n in range(5000)})

    def run():
        began = time.time()
        job = terminal.json("run", "--detach", "--gpus", "1", "--time", "10m", "true")
        return rig.near.moment_of("queued", job) - began

    run()
    time.sleep(3)  # a file that has only just been written is always read again
    run()
    yield Figure("A second `jg run` of 5,000 unchanged files", [run() for _ in range(2 * rig.rounds)], None, 1.5)
    rig.clear()


def from_a_driver(rig):
    """The baseline is the same loop in a job that went past the gateway."""
    account, loop = rig.near.account, LOOP.format(SBATCH.replace("--parsable", "--parsable --begin=now+1hour"))
    (account.workspace / "job.sh").write_text("#!/bin/bash\ntrue\n")
    figure = Figure("1,000 jobs from a driver", [], [], 1.5)

    def seconds(output):
        began, ended = map(float, output.split())
        return ended - began

    with rig.jobs_starting():
        for _ in range(rig.rounds):
            driver = account.wait(account.submit(loop, {"walltime": "10m"}, driver=True), "completed", seconds=600)
            figure.ours.append(seconds(account.log(driver)))
            path = f"/jobs?parent={driver['id']}&limit=1000"
            eventually(lambda path=path: len(account.owner.read(path)["results"]) == 1000, every=2)
            rig.clear()
            figure.theirs.append(seconds(ask(rig.cluster, "srun -p gpu --mem=1G bash", input=loop)))
            rig.clear()
    yield figure


def projects(rig):
    yield from second_run(rig)
    yield from from_a_driver(rig)


def importing(rig):
    """A site whose pool is empty, so that the worker has no workspaces to make."""
    rig.gateway.add_site("imported", rig.cluster, "--no-shared-user")
    file = rig.folder / "accounts.csv"
    rest = "gpus=1 memory=8G disk=100G,2099-01-31"
    rows = (f"u{n}@example.edu,Name {n},P{n},t{n % 50}@example.edu,m{n}@example.edu,{rest}" for n in range(2000))
    file.write_text("\n".join(["owner,name,project,tutor,members,job_classes,end_date", *rows]))
    for work in ("Importing 2,000 accounts", "The same file again"):
        yield Figure(work, [timed(rig.gateway.cli, "account", "import", file, "--site", "imported", "--yes")], None, 60)
    rig.gateway.cli("site", "retire", "imported", "--close-accounts")
