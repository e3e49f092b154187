"""From a student's request to a job's output, on `jobgate serve` and a Slurm that was started apart from it."""

import signal
import stat
import subprocess

import paramiko
import pytest

from tests.support.clusters import ask, cluster_for, quick_profile
from tests.support.gateway import ROOMY, Account, Gateway
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_for(tmp_path_factory.mktemp("a home with spaces"), quick_profile("vsc5")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def account(gateway, cluster):
    added = gateway.add_site("vienna", cluster)
    assert "projects can reach each other's files" in added.stderr
    student, tutor = gateway.person("student"), gateway.person("tutor", "--employee")
    asked = {"site": "vienna", "project": "Folding", "duration_months": 6, "tutor_email": "tutor@example.edu"}
    classes = [{"gpus": 4, "gpu_memory": "48G", "memory": "64G", "disk": "500G"}]
    path = "/account-requests/" + student.make("/account-requests", asked | {"job_classes": classes})["id"]
    tutor.make(f"{path}/approve")
    return Account(student, gateway.admin.make(f"{path}/approve")["account"])


@pytest.fixture
def commands(cluster, gateway):
    """The scheduler commands that the gateway runs from now on, each with the address and port that it came from."""
    record = cluster.home / "commands"
    originals = {path: path.read_text() for path in (cluster.folder / "bin").glob("s*")}
    for path, text in originals.items():
        path.write_text(text.replace("\n", f'\necho "{path.name} $SSH_CLIENT" >>"{record}"\n', 1))
    yield lambda: [line.split() for line in record.read_text().splitlines()] if record.exists() else []
    for path, text in originals.items():
        path.write_text(text)
    record.unlink(missing_ok=True)


def test_a_student_follows_a_gpu_job_to_its_output(account):
    script = "#!/bin/bash\nsrun printenv SLURM_JOB_PARTITION CUDA_VISIBLE_DEVICES\n"
    job = account.run(script, {"gpus": 1, "gpu_memory": "44G", "walltime": "5m"})
    assert (job["state"], job["placement"]["site"], job["placement"]["gpu_model"]) == ("completed", "vienna", "a40")
    assert job["stdout"] == "zen2_0256_a40x2\n0\n"
    assert stat.S_IMODE(account.workspace.parent.stat().st_mode) == 0o700


def test_a_job_on_two_nodes(account):
    job = account.run("srun printenv CUDA_VISIBLE_DEVICES", {"gpus": 4, "gpu_model": "a100", "walltime": "5m"})
    assert job["stdout"] == "0,1\n0,1\n"


def test_jobs_share_one_connection_and_reads_run_no_command(account, commands):
    jobs = [account.submit("true", hold=True) for _ in range(12)]
    for job in jobs:
        account.wait(job, "held")
    polls = eventually(lambda: [line for line in commands() if line[0] == "squeue"])
    assert [line[0] for line in commands()].count("sbatch") == 12
    assert len({line[2] for line in commands()}) == 1, "all came from one TCP port"
    assert {line[0] for line in commands()} == {"sbatch", polls[0][0]}

    for job in jobs:
        account.control(job, "cancel")
    for job in jobs:
        account.wait(job, "cancelled")
    before = commands()
    for job in jobs * 5:
        account.job(job)
    account.owner.read("/jobs")
    assert commands() == before


def test_jobs_that_are_due_together_go_in_one_round_trip(account, cluster):
    gate = account.submit("true", hold=True)
    account.wait(gate, "held")
    sbatch = cluster.folder / "bin/sbatch"
    original = sbatch.read_text()
    sbatch.write_text(original.replace("\n", '\nps -o sid= $$ >>"$HOME/sessions"\n', 1))
    try:
        jobs = [account.submit("true", after=[gate["id"]]) for _ in range(3)]
        account.control(gate, "cancel")
        assert [account.wait(job)["state"] for job in jobs] == ["completed"] * 3
    finally:
        sbatch.write_text(original)
    sessions = (cluster.home / "sessions").read_text().split()
    assert (len(sessions), len(set(sessions))) == (3, 1)


def test_the_data_folder_is_private(gateway, account):
    assert stat.S_IMODE(gateway.home.stat().st_mode) == 0o700
    assert stat.S_IMODE((gateway.home / "secret_key").stat().st_mode) == 0o600
    token = account.owner.headers["Authorization"].split()[1].encode()
    assert not any(token in file.read_bytes() for file in [gateway.log_file, *gateway.home.glob("jobgate.sqlite3*")])


def test_site_add_refuses_a_host_key_that_is_unknown_or_has_changed(gateway, cluster, account, tmp_path):
    [real] = paramiko.HostKeys(str(cluster.known_hosts))[f"[{cluster.host}]:{cluster.port}"].values()
    other = paramiko.PKey.from_path(cluster.key)
    pinned = tmp_path / "known_hosts"
    for text, word in (
        ("", "unknown"),
        (f"[{cluster.host}]:{cluster.port} ssh-ed25519 {other.get_base64()}\n", "changed"),
    ):
        pinned.write_text(text)
        done = gateway.add_site("other", cluster, "--known-hosts", pinned, check=False)
        assert done.returncode == 1
        assert word in done.stderr
        assert real.fingerprint in done.stderr
    assert [line.split()[0] for line in gateway.cli("site", "list").stdout.splitlines()] == ["Site", "vienna"]


def test_mistakes_on_the_command_line_get_a_sentence(gateway, cluster, account):
    mistakes = {
        "refused the key": gateway.add_site("other", cluster, "--user", "nobody", check=False),
        "Cannot use the key": gateway.add_site("other", cluster, "--key", cluster.known_hosts, check=False),
        "vsc5": gateway.add_site("other", cluster, "--profile", "vsc4", check=False),
        "site update vienna": gateway.add_site("vienna", cluster, check=False),
        "exists already": gateway.cli("user", "add", "Student@Example.edu", check=False),
        "There is no user": gateway.cli("token", "add", "nobody@example.edu", check=False),
        "too short": gateway.cli("user", "password", "admin@example.edu", input="short\n", check=False),
        "already in use": gateway.cli("serve", "--port", gateway.port, check=False),
    }
    for words, done in mistakes.items():
        assert done.returncode == 1
        assert words in done.stderr
        assert "Traceback" not in done.stderr


def test_a_changed_profile_takes_effect_while_serving(gateway, cluster, account, tmp_path):
    (tmp_path / "site.toml").write_text(cluster.profile_text + 'title = "Changed"\n')
    gateway.cli("site", "update", "vienna", "--profile", tmp_path / "site.toml")
    assert account.owner.read("/sites/vienna")["title"] == "Changed"


def test_serve_stops_cleanly_and_a_waiting_job_goes_on_after_a_restart(cluster, tmp_path):
    def parts():
        return subprocess.run(["pgrep", "-f", f"serve --port {gateway.port}"], capture_output=True).stdout.split()

    with Gateway(tmp_path) as gateway:
        serving = gateway.serve()
        gateway.add_site("vienna", cluster)
        account = gateway.account("vienna", ROOMY)
        job = account.wait(account.submit("echo ran", hold=True), "held")
        assert len(parts()) > 3
        serving.send_signal(signal.SIGINT)
        assert serving.wait(30) == 0
        assert not parts()

        ask(cluster, f"scontrol release {job['scheduler_job_id']}")
        gateway.serve()
        assert account.wait(job)["state"] == "completed"
    assert "Traceback" not in gateway.log_file.read_text()
