"""From `site discover` to a GPU job, and each of the doctor's checks, on a Slurm that hides jobs from other users."""

import re
import time
from functools import partial
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization as ssh
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from core.errors import Refusal
from sites.doctor import access, basics, profile, trial_jobs
from sites.models import Site
from sites.profiles.loading import parse_profile
from tests.support.clusters import ask, cluster_for
from tests.support.connecting import (
    add_site,
    details,
    discovered,
    findings,
    flags_of,
    open_account,
    site_command,
    stored_site,
    work_until,
)
from tests.support.people import ok, refused
from tests.support.waiting import eventually

HEAD = """\
format = 1
name = "lab"
scheduler = "slurm"
gpus.t4 = { memory = "16G", feature = "Tesla_T4" }
queues.small = { max_walltime = "2h", nodes = [{ count = 1, gpu = "t4", gpus = 1, cpus = 4, memory = "16G" }] }
"""
PROFILE = f"""{HEAD}\
gpus.a100 = {{ memory = "80G", gres_type = "nvidia_a100_80gb_pcie" }}
queues.big = {{ qos = "long", nodes = [{{ count = 1, gpu = "a100", gpus = 2, cpus = 8, memory = "64G" }}] }}
limits.max_walltime = "1d"
modules."cuda/12.3" = {{}}
"""
POOL = ["pool1", "pool2"]
JOB = partial(trial_jobs.real_job, seconds=90)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    # On request, the node loses sight of the doctor's folder, as if it had a disk of its own.
    (folder / "on-node").write_text("#!/bin/sh\n[ ! -e ~/unshared ] || rm -r ~/jobgate/doctor-*\n")
    (folder / "on-node").chmod(0o755)
    conf = {"PrivateData": "jobs", "TaskProlog": f"{folder}/on-node"}
    with cluster_for(folder, PROFILE, accounting=True, pool=2, slurm_conf=conf) as cluster:
        ask(cluster, "sacctmgr -i modify qos long set MaxWall=12:00:00")
        cluster.profile_text = discovered(cluster, "--pool", "pool1")
        yield cluster


@pytest.fixture
def in_login_file(cluster):
    file = cluster.home_of("pool1") / ".profile"
    before = file.read_text()
    yield lambda line: file.write_text(f"{before}{line}\n")
    file.write_text(before)


def test_what_is_discovered(cluster):
    profile = parse_profile(cluster.profile_text)
    t4, a100 = profile.gpus["t4"], profile.gpus["a100"]
    assert (t4.memory, t4.compute_capability, t4.feature) == (16384, "7.5", "Tesla_T4")
    assert (a100.memory, a100.compute_capability, a100.gres_type) == (81920, "8.0", "nvidia_a100_80gb_pcie")
    limits = {name: (queue.qos, queue.max_walltime) for name, queue in profile.queues.items()}
    assert limits == {"small": (None, 7200), "big": ("long", 43200)}
    (nodes,) = profile.queues["big"].nodes
    assert (nodes.count, nodes.gpu, nodes.gpus, nodes.cpus, nodes.memory) == (1, "a100", 2, 8, 65536)
    assert list(profile.modules) == ["cuda", "cuda/12.3"]
    assert re.search(r"^# employee_domains = .* # CHECK", cluster.profile_text, re.MULTILINE)


def test_closed_partitions_are_left_out_with_the_reason(cluster):
    made = {"off": "State=DOWN", "theirs": "AllowAccounts=physics", "qos": "DenyQos=normal,long", "it\\'s": ""}
    ask(cluster, "; ".join(f"scontrol create Partition={name} Nodes=node1 {rule}" for name, rule in made.items()))
    try:
        text = discovered(cluster, "--scheduler", "slurm")
    finally:
        ask(cluster, "; ".join(f"scontrol delete PartitionName={name}" for name in made))
    assert list(parse_profile(text).queues) == ["small", "big"]
    assert len(re.findall("# CHECK: The queue .* is left out. [AI]", text)) == 4

    wrong = site_command("discover", *flags_of(cluster), "--scheduler", "sge")
    assert wrong.exit_code == 1
    assert "does not find qsub" in wrong.output


def test_its_profile_runs_a_gpu_job_that_a_new_profile_does_not_disturb(
    transactional_db, cluster, tmp_path, tutor, administrator
):
    add_site(cluster, tmp_path, cluster.profile_text, "--pool", ",".join(POOL))
    account = open_account(tutor, administrator, gpu_memory="80G")
    script = "until [ -e go ]; do sleep 0.2; done; echo $SLURM_JOB_PARTITION $CUDA_VISIBLE_DEVICES $SANDBOX_MODULE_CUDA"
    request = {"script": script, "resources": {"gpus": 2, "gpu_model": "a100"}, "modules": ["cuda/12.3"]}
    running = work_until(tutor, ok(tutor.post("/jobs", request), 202), "running")
    accepted = ok(tutor.post("/jobs", request), 202)

    file = tmp_path / "new.toml"
    file.write_text(HEAD.replace('gpu = "t4"', 'gpu = "t5"'))
    with pytest.raises(Refusal, match="Use `t4`"):
        site_command("update", "lab", "--profile", file)
    assert Site.objects.get().profile_text == cluster.profile_text

    file.write_text(f'{HEAD}workspace_root = "~/elsewhere"')
    assert "Only new accounts get ~/elsewhere" in site_command("update", "lab", "--profile", file).stderr
    assert ("no_matching_gpu", "resources.gpu_model") in refused(tutor.post("/jobs", request), 422)
    assert work_until(tutor, running, "running")["placement"] == running["placement"]
    (Path(account.workspace) / "go").touch()
    for job in (running, accepted):
        assert work_until(tutor, job, "completed")["exit_code"] == 0
        assert b"".join(tutor.get(f"/jobs/{job['id']}/logs")) == b"big 0,1 12.3\n"
    assert "/elsewhere/" in open_account(tutor, administrator, gpus=1).workspace


def test_a_sound_site_passes_each_check_and_nothing_is_left(db, cluster):
    done = site_command("doctor", stored_site(cluster, pool=POOL).name, "--job")
    assert done.exit_code == 0, done.stdout
    checks = "host key,login,authorized_keys,clock,workspace,scheduler,pool's jobs,accounting,profile,test-only,job"
    assert list(dict.fromkeys(re.findall(r"^ok {7}(.{16})", done.stdout, re.M))) == [
        f"{c:16}" for c in checks.split(",")
    ]
    assert "ran on node1, with GPU 0" in done.stdout
    assert "warning  keys             The control account jobgate shares its key" in done.stdout
    assert not list(cluster.folder.glob("home/*/jobgate/doctor-*"))


def test_refused_accounts_stop_the_logins_short_of_a_ban(db, cluster):
    found = findings(stored_site(cluster, pool=["gone1", "pool1", "gone2", "gone3"]))
    assert re.findall(r"refused the key \S+ for (\w+)", details(found)) == ["gone1", "gone2"]
    assert "gone3" in details(found, "skipped")
    assert "needs a login" in details(findings(stored_site(cluster, pool=["gone1"]), basics.workspace), "skipped")


def test_a_key_of_its_own_for_the_control_account(db, cluster, tmp_path):
    key, keys = Ed25519PrivateKey.generate(), cluster.folder / "keys"
    (tmp_path / "control").write_bytes(
        key.private_bytes(ssh.Encoding.PEM, ssh.PrivateFormat.OpenSSH, ssh.NoEncryption())
    )
    own = key.public_key().public_bytes(ssh.Encoding.OpenSSH, ssh.PublicFormat.OpenSSH).decode()
    pools = (cluster.folder / "etc/authorized_keys").read_text()
    keys.mkdir()
    for user, text in {cluster.user: own, "pool1": pools}.items():
        (keys / user).write_text(text)
    port = cluster.start_sshd("keys", f"AuthorizedKeysFile {keys}/%u")
    (tmp_path / "hosts").write_text(cluster.known_hosts.read_text().replace(str(cluster.port), str(port), 1))
    flags = ["--port", port, "--known-hosts", tmp_path / "hosts", "--pool", "pool1"]
    with pytest.raises(Refusal, match="refused the key"):
        add_site(cluster, tmp_path, PROFILE, *flags)
    site = add_site(cluster, tmp_path, PROFILE, *flags, "--control-key", tmp_path / "control")
    assert [each.outcome for each in findings(site, access.keys, access.authorized_keys)] == ["ok", "ok"]

    (keys / cluster.user).write_text(f"{own}\n{pools}")
    keys.chmod(0o777)
    warnings = details(findings(site, access.keys, access.authorized_keys), "warning")
    assert f"{keys}/jobgate lets the pool's key in too" in warnings
    assert (
        f"A job of pool1 could add a key to its own account, and so log in without the gateway: it can write {keys}"
        in warnings
    )
    assert "refused the key" in site_command("update", "lab", "--key", tmp_path / "control").stderr


def test_sshds_usual_file_in_the_home_is_warned_of_even_while_it_is_missing(db, cluster):
    port = cluster.start_sshd("usual", f"AuthorizedKeysFile .ssh/authorized_keys {cluster.folder}/etc/authorized_keys")
    hosts = cluster.folder / "usual_hosts"
    hosts.write_text(cluster.known_hosts.read_text().replace(str(cluster.port), str(port), 1))
    site = stored_site(cluster, pool=["pool1"], port=port, known_hosts_file=str(hosts))
    assert "home/pool1/.ssh/authorized_keys" in details(findings(site, access.authorized_keys), "warning")


def test_a_wrong_clock_and_a_closed_workspace(db, cluster, monkeypatch):
    monkeypatch.setattr(basics, "time", lambda: time.time() + 600)
    site = stored_site(cluster, profile_text=f'{PROFILE}workspace_root = "/proc/jobgate"')
    failures = details(findings(site, basics.clock, basics.workspace, JOB))
    assert re.search(r"clock: The login host is (59\d|600) s behind", failures)
    assert "workspace: jobgate cannot write to /proc/jobgate" in failures
    assert "job: No job can be prepared" in failures


def test_a_scheduler_that_is_missing_or_does_not_answer(db, cluster, in_login_file):
    in_login_file("PATH=/usr/bin:/bin")
    done = site_command("doctor", stored_site(cluster, pool=["pool1"]).name)
    assert done.exit_code == 1
    assert "A login shell of pool1 does not find sbatch, squeue" in done.stdout
    in_login_file("export SLURM_CLUSTERS=nowhere")
    assert "squeue failed" in details(findings(stored_site(cluster, user="pool1"), basics.scheduler))


def test_a_control_account_from_which_slurm_hides_the_pools_jobs(db, cluster):
    site = stored_site(cluster, user="pool2", pool=["pool1"])
    failures = details(findings(site, basics.pool_visibility, partial(trial_jobs.real_job, seconds=0)))
    assert "Slurm hides them from pool2" in failures
    assert "pool2 does not see job" in failures
    ask(cluster, "sacctmgr -i modify user pool2 set AdminLevel=Operator")
    found = findings(site, basics.pool_visibility, partial(trial_jobs.real_job, seconds=0))
    assert [each.outcome for each in found if each.check == "pool's jobs"] == ["ok", "ok"]


def test_a_profile_that_promises_too_much(db, cluster):
    text = PROFILE.replace('qos = "long", ', "").replace("gpus = 2", "gpus = 4").replace("cpus = 4", "cpus = 6")
    text += "queues.gone.nodes = [{}]\nmodules.matlab = {}\nlimits.max_array_id = 99999"
    found = findings(stored_site(cluster, profile_text=text), profile.profile, trial_jobs.dry_runs)
    for words in [
        "No node of small has 1 of the GPU t4 (asked for as Tesla_T4) and 6 CPUs",
        "No node of big has 4 of the GPU a100",
        "Jobs in big need the QoS long",
        "Jobs in big may run 12h, but the profile allows 1d",
        "There is no queue gone",
        "Slurm's highest is 10000",
        "test-only: gone refuses a job of jobgate: sbatch: error: invalid partition",
    ]:
        assert words in details(found)
    assert "does not list matlab" in details(found, "warning")


def test_a_job_that_fails_or_leaves_no_trace_or_does_not_start(db, cluster, in_login_file):
    site = stored_site(cluster, pool=["pool1"])
    in_login_file('[ -z "$SLURM_JOB_ID" ] || { echo no licence; exit 1; }')
    assert "did not run to its end. no licence" in details(findings(site, JOB))
    ask(cluster, "touch unshared", user="pool1")
    assert "left no trace" in details(findings(site, JOB))
    ask(cluster, "rm unshared", user="pool1")

    ask(cluster, "sbatch -J busy -p small --gres=gpu:1 -o /dev/null --wrap 'sleep 300'")
    eventually(lambda: ask(cluster, "squeue -h -t running -n busy"))
    assert "has not ended after 0 s (PENDING)" in details(findings(site, partial(trial_jobs.real_job, seconds=0)))
    assert ask(cluster, "squeue -h -t pending; scancel -n busy") == ""


def test_a_pool_account_that_slurm_does_not_know_and_accounting_that_is_down(db, cluster):
    site = stored_site(cluster, pool=POOL)
    ask(cluster, "sacctmgr -i delete user pool2")
    assert "refuses a job of pool2" in eventually(lambda: details(findings(site, trial_jobs.dry_runs)))
    ask(cluster, "sacctmgr -i add user pool2 account=sandbox")
    cluster.daemon("slurmdbd").kill()
    try:
        assert "accounting: sacct failed" in details(findings(site, basics.accounting))
    finally:
        cluster.daemon("slurmdbd").start()
