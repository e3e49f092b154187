import pytest

from sites.profiles.loading import load_profile
from sites.sandbox import Cluster

VERBS = {
    "magdeburg": ("sbatch --wait -o out", "sbatch --parsable --hold", "scancel {}", "squeue -h"),
    "manchester": ("qsub -sync y -o out", "qsub -terse -h", "qdel {}", "qstat -u '*'"),
}


@pytest.mark.parametrize("site", VERBS)
def test_pooled_accounts_are_kept_apart(tmp_path, running, connect, site):
    run, hold, cancel, show = VERBS[site]
    script = "#!/bin/sh\nid -un\n"
    with running(Cluster(tmp_path, load_profile(site), pool=2)) as cluster:
        ann, bob = cluster.pool
        cluster.run(run, user=ann, input=script)
        assert (cluster.home_of(ann) / "out").read_text() == f"{ann}\n"
        _, stdout, stderr = connect(cluster, bob).exec_command(f"id -un; cat ../{ann}/out")
        assert stdout.read().decode() == f"{bob}\n"
        assert b"Permission denied" in stderr.read()

        job = cluster.run(hold, user=ann, input=script).stdout.strip()
        cluster.run(cancel.format(job), user=bob)
        assert ann in cluster.run(show).stdout
        cluster.run(cancel.format(job))
        assert ann not in cluster.run(show).stdout


def test_the_login_shell_may_be_tcsh(tmp_path, running, connect):
    with running(Cluster(tmp_path, load_profile("magdeburg"), login_shell="tcsh")) as cluster:
        client = connect(cluster)
        assert client.exec_command("echo $version")[1].read().startswith(b"tcsh")
        assert client.exec_command("bash -lc 'sinfo -ho %R'")[1].read().endswith(b"gpu\n")
        stdin, stdout, _ = client.exec_command("$shell -l")
        stdin.write("module load cuda/10.0\necho $SANDBOX_MODULE_CUDA\nsinfo -ho %R\nexit\n")
        assert b"10.0\ngpu\n" in stdout.read()
