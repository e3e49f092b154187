import os

import paramiko
import pytest

from sites.profiles.loading import load_profile
from sites.sandbox import Cluster
from sites.sandbox.keeper import descendants

LOOPBACK = "0100007F"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, running):
    folder = tmp_path_factory.mktemp("slurm") / "Ann's $folder" / ("long" * 30)
    with running(Cluster(folder, load_profile("magdeburg"), slurm_conf={"minjobage": "777"})) as cluster:
        yield cluster


def over_ssh(client, command):
    return client.exec_command(command)[1].read().decode()


def test_a_job_gets_its_gpus_and_is_not_root(cluster):
    script = "#!/bin/bash\nsrun printenv CUDA_VISIBLE_DEVICES\nid -un\nid -u\n"
    assert cluster.run("sbatch --wait --gres=gpu:v100:2 -o gpus.out", input=script).returncode == 0
    devices, name, uid = (cluster.home / "gpus.out").read_text().split()
    assert (len(devices.split(",")), name) == (2, cluster.user)
    assert uid != "0"


def test_a_job_that_exports_nothing_still_has_a_login_environment(cluster):
    cluster.run("sbatch --export=NONE -o none.out --wait --wrap 'echo $HOME; id -un; sinfo -ho %R'")
    assert (cluster.home / "none.out").read_text().splitlines() == [str(cluster.home), cluster.user, "gpu"]


def test_only_a_login_shell_knows_the_scheduler_and_modules(cluster, connect):
    client = connect(cluster)
    ask = "echo ${SLURM_CONF:+conf} $(type -t module)"
    assert over_ssh(client, ask).split() == []
    assert over_ssh(client, f"bash -lc '{ask}; sinfo -ho %R'").split()[-3:] == ["conf", "function", "gpu"]


def test_modules_are_the_profiles(cluster):
    assert cluster.run("module load cuda/10.1 && echo $SANDBOX_MODULE_CUDA").stdout == "10.1\n"
    assert cluster.run("module load cuda && echo $SANDBOX_MODULE_CUDA").stdout == "12.3\n"
    assert cluster.run("module load cuda/99").returncode == 1


def test_sftp_starts_in_the_sandboxs_home(cluster, connect):
    with connect(cluster).open_sftp().open("sent", "w") as file:
        file.write("by sftp")
    assert (cluster.home / "sent").read_text() == "by sftp"


def test_sshd_refuses_the_eleventh_channel(cluster, connect):
    transport = connect(cluster).get_transport()
    channels = [transport.open_session() for _ in range(10)]
    with pytest.raises(paramiko.ChannelException):
        channels.append(transport.open_session())


def test_a_setting_replaces_the_sandboxs_own(cluster):
    assert "777 sec" in cluster.run("scontrol show config | grep MinJobAge").stdout


def test_nothing_listens_beyond_loopback(cluster, eventually, listening):
    job = cluster.run("sbatch --parsable --wrap \"srun sh -c 'touch stepped; sleep 600'\"").stdout
    eventually((cluster.home / "stepped").exists)
    assert listening(descendants(os.getpid())) == {LOOPBACK}
    cluster.run(f"scancel {job}")


def test_stopping_sshd_cuts_sessions_but_spares_what_they_detached(cluster, connect, eventually):
    client = connect(cluster)
    over_ssh(client, "setsid sh -c 'until [ -e go ]; do sleep 0.05; done; touch survived' >/dev/null 2>&1 &")
    cluster.daemon("sshd").stop()
    eventually(lambda: not client.get_transport().is_active())
    with pytest.raises(paramiko.ssh_exception.NoValidConnectionsError):
        connect(cluster)
    cluster.daemon("sshd").start()
    over_ssh(connect(cluster), "touch go")
    eventually((cluster.home / "survived").exists)


def test_a_paused_controller_answers_once_resumed(cluster):
    cluster.daemon("slurmctld").pause()
    assert cluster.run("timeout 0.5 squeue").returncode == 124
    cluster.daemon("slurmctld").resume()
    assert cluster.run("squeue").returncode == 0


def test_a_job_outlives_a_restart_of_its_slurmd(cluster, eventually):
    cluster.run("sbatch --wrap 'touch began; until [ -e end ]; do sleep 0.05; done; touch ended'")
    eventually((cluster.home / "began").exists)
    slurmd = cluster.daemon("slurmd:node1")
    slurmd.stop()
    assert slurmd.pids() == []
    slurmd.start()
    cluster.run("touch end")
    eventually((cluster.home / "ended").exists)


def test_nodes_have_the_profiles_features_and_a_site_may_lack_modules(tmp_path, running):
    profile = load_profile("toronto")
    with running(Cluster(tmp_path, profile)) as cluster:
        features = set(cluster.run("sinfo -hN -t idle -o %f").stdout.split())
        assert features == {gpu.feature or "(null)" for gpu in profile.gpus.values()}
        assert cluster.run("sinfo -hp amdgpunodes -o '%G %l'").stdout == "gpu:8 3-00:00:00\n"
        assert str(cluster.folder) not in cluster.run("echo $MODULEPATH").stdout


def test_accounting_enforces_qos_and_keeps_its_records(tmp_path, running, eventually):
    cluster = Cluster(tmp_path, load_profile("vsc5"), accounting=True)
    submit = "sbatch --parsable -p zen2_0256_a40x2 --gres=gpu:1 --wrap true"

    def record():
        return cluster.run(f"sacct -nPX -o state,qos,comment -j {job}").stdout

    with running(cluster):
        assert "Invalid qos" in cluster.run(f"{submit} --qos=unheard").stderr
        assert "Invalid account" in cluster.run(f"{submit} --account=unheard").stderr
        stuck = cluster.run(submit).stdout
        eventually(lambda: "QOS not permitted" in cluster.run(f"squeue -ho %r -j {stuck}").stdout)
        job = cluster.run(f"{submit} --qos=zen2_0256_a40x2 --comment=ann").stdout
        eventually(lambda: record() == "COMPLETED|zen2_0256_a40x2|ann\n")
    with cluster:
        assert record() == "COMPLETED|zen2_0256_a40x2|ann\n"
