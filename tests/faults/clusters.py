"""Small real clusters whose mkdir, sbatch and qsub can be made to wait at a gate."""

import fcntl
import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from uuid import UUID

from tests.support.clusters import ask, cluster_for
from tests.support.waiting import eventually

PROFILE = """
format = 1
name = "faults"
scheduler = "{kind}"
poll_interval = "2s"
workspace_root = "~/jobgate"
defaults = {{ walltime = "30m", memory = "1G" }}
gpus.v100 = {{ memory = "32G" }}
queues.gpu.nodes = [{{ count = 1, gpu = "v100", gpus = 16, cpus = 64, memory = "500G" }}]
"""
SPELLINGS = {"slurm": "", "sge": 'sge.gpu_resource = "gpu"'}
KINDS = ("slurm", "sge")


@contextmanager
def gated_cluster(folder, kind, **options):
    with cluster_for(folder, PROFILE.format(kind=kind) + SPELLINGS[kind], **options) as cluster:
        cluster.kind, cluster.shims = kind, cluster.home / "shims"
        cluster.controller = cluster.daemon("slurmctld" if kind == "slurm" else "sge_qmaster")
        ask(cluster, "mkdir -p shims/bin; : >shims/submissions")
        for name in ("mkdir", "sbatch" if kind == "slurm" else "qsub"):
            shutil.copyfile(Path(__file__).with_name("shim.sh"), cluster.shims / "bin" / name)
            (cluster.shims / "bin" / name).chmod(0o755)
        with (cluster.home / ".profile").open("a") as profile:
            profile.write("PATH=$HOME/shims/bin:$PATH\n")
        yield cluster


@contextmanager
def full_queue(cluster):
    """Lower the scheduler's limit on all jobs, so that it takes no second one."""

    def set_limit(is_low):
        if cluster.kind == "slurm":
            conf, line = cluster.folder / "etc/slurm.conf", "MaxJobCount=2\n"
            conf.write_text(conf.read_text() + line if is_low else conf.read_text().replace(line, ""))
            ask(cluster, "scontrol reconfigure")
        else:
            ask(cluster, f"qconf -sconf | sed '1d; s/^max_jobs.*/max_jobs {is_low:d}/' >global && qconf -Mconf global")

    set_limit(is_low=True)
    try:
        yield
    finally:
        set_limit(is_low=False)


def submissions(cluster, job):
    """The ids that sbatch or qsub has given out for the job, oldest first."""
    return re.findall(rf"/{job['id']}/\S+ (\d+)", (cluster.shims / "submissions").read_text())


def queued(cluster):
    """The gateway's id of each job that the scheduler has waiting or running."""
    listing = ask(cluster, "squeue -h -o %j" if cluster.kind == "slurm" else "qstat -xml")
    return [str(UUID(name)) for name in re.findall(r"jg-([0-9a-f]{32})", listing)]


def release(cluster, scheduler_job_id):
    ask(cluster, f"{'scontrol release' if cluster.kind == 'slurm' else 'qrls'} {scheduler_job_id}")


class Gate:
    """Holds the account's next submission at one step: folder, mark, marked, submit or submitted."""

    def __init__(self, cluster, account_id, step):
        self._folder = cluster.shims / f"{account_id}.{step}"
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        self._folder.chmod(0o777)
        self._lock = (self._folder / "draft").open("w")
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        (self._folder / "draft").chmod(0o644)
        (self._folder / "draft").rename(self._folder / "armed")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.open()

    def wait(self):
        eventually((self._folder / "reached").exists, explain=lambda: f"nothing reached {self._folder.name}")

    def open(self):
        self._lock.close()

    def crash(self):
        """The session dies where it stands, as when the login host does."""
        (self._folder / "crash").touch()
        self.open()
