"""What holds on every scheduler, tried on each real one through a real gateway."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import gpu_tools
from tests.support.clusters import ask, cluster_for, quick_profile
from tests.support.waiting import eventually

SITES = {"slurm": ("vsc5", {"accounting": True}), "sge": ("wynton", {})}
AWKWARD = ["it's", '"quoted"', "a b", "$(touch pwned)", "`touch pwned`", "two\nlines\r\n", "-rf", "*", "é✓", "%j\\", ""]
UNTIL_TOLD = 'echo waiting; until [ -e "go.$JOBGATE_JOB_ID" ]; do sleep 0.1; done\n'


@pytest.fixture(scope="module", params=SITES)
def cluster(request, gateway, tmp_path_factory):
    name, options = SITES[request.param]
    profile = quick_profile(name, 'environment.sample_interval = "2s"')
    with cluster_for(tmp_path_factory.mktemp(name), profile, **options) as cluster:
        with (cluster.home / ".profile").open("a") as login:
            print(f"PATH={gpu_tools.install(cluster.home / 'tools')}:$PATH", file=login)
        gateway.add_site(request.param, cluster)
        cluster.kind = request.param
        yield cluster


@pytest.fixture(scope="module")
def account(gateway, cluster):
    return gateway.account(cluster.kind)


def let_go(account, job):
    (account.workspace / f"go.{job['id']}").touch()


def either(cluster, slurm, sge):
    return slurm if cluster.kind == "slurm" else sge


def listing(cluster):
    return ask(cluster, either(cluster, "squeue -h -o %j", "qstat -xml"))


def name_of(job):
    return "jg-" + job["id"].replace("-", "")


def test_a_job_runs_on_a_gpu_in_its_workspace_and_leaves_its_history(account):
    job = account.run('echo "$PWD $CUDA_VISIBLE_DEVICES"; echo oops >&2')
    assert (job["state"], job["exit_code"], job["reason"]) == ("completed", 0, None)
    folder, gpu = job["stdout"].split()
    assert Path(folder) == account.workspace
    assert gpu.isdigit()
    assert job["stderr"] == "oops\n"
    assert job["started_at"] <= job["ended_at"]
    kinds = [event["kind"] for event in account.owner.read(f"/events?subject={job['id']}")["results"]]
    assert [kind for kind in kinds if kind != "job.running"] == [
        "job.accepted",
        "job.submitting",
        "job.queued",
        "job.completed",
    ]


def test_exit_codes_are_plain_failures_even_those_special_to_grid_engine(account, cluster):
    jobs = {code: account.submit(f"echo once; exit {code}") for code in (3, 99, 100)}
    for code, job in jobs.items():
        ended = account.wait(job)
        assert (ended["state"], ended["reason"], ended["exit_code"]) == ("failed", "exit_code", code)
        assert account.log(job) == "once\n"
        assert name_of(job) not in listing(cluster)


def test_users_text_arrives_as_the_text_it_is(account):
    script = (
        "#!/usr/bin/env python3\nimport json, os, sys\nprint(json.dumps([sys.argv[1:], dict(os.environ), os.getcwd()]))"
    )
    env = {f"V{index}": text for index, text in enumerate(AWKWARD)} | {"jg_folder": "x", "IFS": "/"}
    name, workdir = "-9 $(touch pwned)\n#SBATCH --gpus=2\n'|", "-a b/$(touch pwned)/it's\n"
    job = account.run(script, name=name, env=env, args=AWKWARD, workdir=workdir)
    args, seen, folder = json.loads(job["stdout"])
    assert args == AWKWARD
    assert {key: seen[key] for key in env if key != "IFS"} == {key: env[key] for key in env if key != "IFS"}
    assert seen["JOBGATE_JOB_NAME"] == seen.get("SLURM_JOB_NAME", seen.get("JOB_NAME")) == job["name"] == name
    assert Path(folder) == account.workspace / workdir
    assert not list(account.workspace.parent.parent.parent.rglob("pwned"))


def test_a_script_cannot_add_a_scheduler_option(account, cluster):
    smuggled = (
        either(cluster, "#SBATCH --ignore-pbs\ntrue\n#SBATCH --gres=gpu:2\n", "") + "#PBS -l ncpus=8\n#BSUB -n 8\n"
    )
    job = account.run(
        f'#!/bin/bash\n{smuggled}echo "$CUDA_VISIBLE_DEVICES ${{SLURM_NTASKS:-${{NSLOTS:-1}}}}"',
        env={"X": "\n#SBATCH --gres=gpu:2\n#$ -pe smp 2\n#PBS -l ncpus=8\n"},
    )
    gpus, tasks = job["stdout"].split()
    assert (len(gpus.split(",")), tasks) == (1, "1")


def test_the_scheduler_is_told_who_sent_the_job_and_a_held_job_waits_for_its_release(account, cluster):
    job = account.wait(account.submit("echo ran", hold=True), "held")
    shown = ask(cluster, either(cluster, "scontrol show job ", "qstat -j ") + job["scheduler_job_id"])
    assert "researcher@example.edu" in shown
    eventually(lambda: "until it is released" in account.job(job)["detail"])
    assert account.log(job) == ""
    account.control(job, "release")
    assert account.wait(job)["state"] == "completed"


def test_a_queued_job_can_be_held_and_then_cancelled(account, cluster):
    stop, start = either(
        cluster,
        [f"for p in $(sinfo -ho %R); do scontrol update partition=$p state={state}; done" for state in ("down", "up")],
        ["qmod -d '*'", "qmod -e '*'"],
    )
    ask(cluster, stop)
    try:
        job = account.wait(account.submit("echo ran"), "queued")
        account.control(job, "hold")
        account.wait(job, "held", requested=None)
    finally:
        ask(cluster, start)
    assert account.control(job, "cancel")["requested"] == "cancel"
    job = account.wait(job)
    assert (job["state"], job["reason"], job["started_at"]) == ("cancelled", "cancelled", None)
    assert name_of(job) not in listing(cluster)


def test_a_running_job_shows_its_output_so_far_and_can_be_cancelled(account, cluster):
    job = account.wait(account.submit(UNTIL_TOLD), "running")
    account.wait_for_log(job, "waiting\n")
    assert account.log(job, offset=4) == "ing\n"
    assert account.log(job, offset=400) == ""
    account.control(job, "cancel")
    assert account.wait(job, reason="cancelled")["state"] == "cancelled"
    assert name_of(job) not in listing(cluster)


def test_a_cancel_behind_the_gateways_back_is_reported_as_that(account, cluster):
    running, held = account.submit(UNTIL_TOLD), account.submit("true", hold=True)
    account.wait_for_log(running, "waiting")
    ids = [account.wait(job, state)["scheduler_job_id"] for job, state in ((running, "running"), (held, "held"))]
    ask(cluster, either(cluster, "scancel ", "qdel ") + " ".join(ids))
    for job in (running, held):
        assert account.wait(job, reason="cancelled_on_cluster")["state"] == "cancelled"


def test_a_job_at_its_time_limit_is_a_timeout(account, cluster):
    job = account.submit(UNTIL_TOLD, {"gpus": 1, "walltime": either(cluster, "10m", "3s")})
    if cluster.kind == "slurm":  # its shortest limit is a minute
        ask(cluster, f"scontrol update job={account.wait(job, 'running')['scheduler_job_id']} EndTime=now+1")
    assert account.wait(job, reason="timeout")["state"] == "failed"


def test_long_and_binary_output_comes_back_whole(account):
    job = account.wait(account.submit("head -c 9000000 /dev/urandom | tee whole"))
    response = account.owner.get(f"/jobs/{job['id']}/logs")
    assert response.content == (account.workspace / "whole").read_bytes()
    assert response.headers["Content-Type"].startswith("text/plain")
    assert response.headers["X-Next-Offset"] == "9000000"


def test_a_script_of_a_whole_mebibyte_runs(account):
    script = "#!/bin/bash\n" + "# it's padding\n" * 69_000 + "echo end\n"
    assert account.run(script)["stdout"] == "end\n"


def test_modules_are_loaded_and_one_that_fails_stops_the_job(account, cluster):
    version = either(cluster, "9.1.85", "11.5")
    good, bad = (account.submit("echo $SANDBOX_MODULE_CUDA", modules=[name]) for name in (f"cuda/{version}", "none/1"))
    assert account.wait(good)["state"] == "completed"
    assert account.log(good) == f"{version}\n"
    assert account.wait(bad, reason="module_failed")["state"] == "failed"
    assert account.log(bad) == ""
    assert "none/1" in account.log(bad, "stderr")


def test_output_files_and_working_folder_are_where_the_script_says(account, cluster):
    directives = either(
        cluster,
        "#SBATCH -J mine --chdir=sub -o logs/%x-%j.out -e logs/%x-%j.err",
        "#$ -N mine -wd sub -o logs/$JOB_NAME-$JOB_ID.out -e logs/$JOB_NAME-$JOB_ID.err",
    )
    job = account.run(f'#!/bin/bash\n{directives}\necho "${{SLURM_SUBMIT_DIR:-$SGE_O_WORKDIR}}"; echo bad >&2')
    stem = account.workspace / "sub" / "logs" / f"mine-{job['scheduler_job_id']}"
    assert job["stdout"] == stem.with_suffix(".out").read_text() == f"{account.workspace}\n"
    assert job["stderr"] == stem.with_suffix(".err").read_text() == "bad\n"


def test_the_default_log_is_served_even_if_the_script_moves_it(account, cluster):
    directive, log = either(cluster, ("#SBATCH -t 10", "slurm-$SLURM_JOB_ID.out"), ("#$ -j y", "$JOB_NAME.o$JOB_ID"))
    job = account.run(f'#!/bin/bash\n{directive}\necho out; echo err >&2; mv "{log}" moved.log; echo more')
    assert job["stdout"] == job["stderr"] == (account.workspace / "moved.log").read_text() == "out\nerr\nmore\n"
    assert job["joined_output"]


def test_an_absolute_log_is_written_inside_the_workspace_only(account, cluster):
    prefix = either(cluster, "#SBATCH -J far", "#$ -N far")
    job = account.run(
        f"#!/bin/bash\n{prefix} -o {account.workspace}/a/out -e {cluster.home}/err\necho out; echo err >&2"
    )
    instead = either(cluster, "slurm-{}.err", "far.e{}").format(job["scheduler_job_id"])
    assert [(account.workspace / name).read_text() for name in ("a/out", instead)] == ["out\n", "err\n"]
    assert "log_moved" in [warning["code"] for warning in job["warnings"]]
    assert not (cluster.home / "err").exists()


def test_a_function_that_a_module_defines_reaches_the_script(account, cluster):
    modulefile = Path(ask(cluster, "echo ${MODULEPATH%%:*}").strip(), "greeter")
    modulefile.write_text('#%Module\nset-function greet {echo "hello $1"}\n')
    assert account.run("greet world", modules=["greeter"])["stdout"] == "hello world\n"


def test_grid_engines_output_path_may_be_a_folder(account):
    account.run("mkdir -p both")
    job = account.run("#!/bin/bash\n#$ -N mine -o both -e both\necho out; echo err >&2")
    written = {file.name: file.read_text() for file in (account.workspace / "both").iterdir()}
    assert written == {f"mine.o{job['scheduler_job_id']}": "out\n", f"mine.e{job['scheduler_job_id']}": "err\n"}
    assert (job["stdout"], job["stderr"]) == ("out\n", "err\n")


def test_mail_goes_out_when_the_script_asks_for_it(account, cluster, gateway):
    directive = either(cluster, "#SBATCH --mail-type=FAIL -e %j.err", "#$ -m a")
    script = f"#!/bin/bash\n{directive}\nseq 30; printf '1%%\\r\\e[1m99%%\\n' >&2; exit "
    fine, broken = (account.submit(script + code, name="a\nBcc: x") for code in "01")
    account.wait(fine)
    [mail] = eventually(lambda: gateway.mail(broken["id"]))
    assert "Failed (exit_code). The script ended with exit status 1." in mail
    assert "stdout:\n" + "".join(f"> {line}\n" for line in range(11, 31)) + "\nThe end of stderr:\n> 99%\n" in mail
    assert "Subject: Job failed: a Bcc: x\n" in mail
    assert "To: researcher@example.edu\n" in mail
    assert not gateway.mail(fine["id"])


def test_a_script_saves_its_checkpoint_on_the_schedulers_signal(account, cluster):
    script = 'trap "echo saved; touch go.$JOBGATE_JOB_ID" USR1\n' + UNTIL_TOLD
    if cluster.kind == "slurm":
        job = account.submit(script)
        account.wait_for_log(job, "waiting")
        ask(cluster, f"scancel --batch --signal=USR1 --name={name_of(job)}")
    else:
        job = account.submit(f"#!/bin/bash\n#$ -l s_rt=4\n{script}")
    account.wait(job)
    assert account.log(job) == "waiting\nsaved\n"


def test_any_signal_for_the_script_reaches_it(account):
    traps = 'for name in ABRT PWR RTMIN; do trap "echo $name; got=yes" $name; done'
    script = (
        f"{traps}\nfor name in ABRT PWR RTMIN; do got=; kill -$name $PPID; until [ $got ]; do sleep 0.1; done; done"
    )
    job = account.run(script)
    assert (job["state"], job["stdout"]) == ("completed", "ABRT\nPWR\nRTMIN\n")


def sampled(account, job, name="use"):
    """The totals that the wrapper has written so far."""
    file = account.workspace.parent / "jobs" / job["id"] / name
    return file.read_text().split()[1:5] if file.exists() else []


def test_a_cancelled_job_shows_what_it_used_of_its_own_gpu_and_through_srun(account):
    work = "import time; x = b'x' * (80 << 20)\nwhile time.process_time() < 0.3: pass\ntime.sleep(600)"
    jobs = [account.submit(f'echo $CUDA_VISIBLE_DEVICES; {run} -c "{work}"') for run in ("srun python3", "python3")]
    for job in jobs:
        eventually(lambda job=job: (seen := sampled(account, job)) and int(seen[2]) >= 25 and int(seen[3]) >= 80)
    for job in jobs:
        account.control(job, "cancel")
    for job in jobs:
        assert account.wait(job)["state"] == "cancelled"
        usage, card = account.owner.read(f"/jobs/{job['id']}/usage"), int(account.log(job))
        assert usage["gpus"] == [{"percent": 10 * card + 5, "memory_peak_mib": 1024 * (card + 1), "memory_mib": 32768}]
        assert usage["memory_peak_mib"] >= 80
        assert usage["cpus_busy"] > 0
        assert usage["points"][-1]["seconds"] == usage["measured_seconds"]


def test_an_array_shows_its_measured_tasks_and_a_cuda_error_is_explained(account):
    error = "echo 'RuntimeError: CUDA error: out of memory' >&2; exit 1"
    array, single = account.submit(UNTIL_TOLD + error, array="4-5"), account.submit(error)
    eventually(lambda: sampled(account, array, "use.4") and sampled(account, array, "use.5"))
    let_go(account, array)
    assert account.wait(single)["detail"].endswith("Its log says that a GPU ran out of memory.")
    assert account.wait(array)["state"] == "failed"
    usage = account.owner.read(f"/jobs/{array['id']}/usage")
    assert (usage["complete"], len(usage["gpus"]), usage["points"]) == (True, 1, [])
    assert [(each["code"], each["detail"][:17]) for each in usage["advice"]] == [
        ("gpu_out_of_memory", "The log of task 4")
    ]


def test_an_array_runs_each_task_once_and_only_the_failed_ones_again(account, gateway):
    script = 'echo task $JOBGATE_TASK_ID | tee -a ran; [ "$MENDED" ] || [ $JOBGATE_TASK_ID != 3 ] || exit 7'
    job = account.wait(account.submit(script, array="0,3,10", workdir="array", notify=["end"]))
    assert (job["state"], job["exit_code"], job["task_counts"]) == ("failed", 7, {"completed": 2, "failed": 1})
    assert job["detail"].startswith("1 of 3 tasks did not complete. Task 3:")
    assert [account.log(job, task=task) for task in (0, 3, 10)] == ["task 0\n", "task 3\n", "task 10\n"]
    [failed] = account.owner.read(f"/jobs/{job['id']}/tasks?state=failed")["results"]
    assert (failed["id"], failed["reason"], failed["exit_code"]) == (3, "exit_code", 7)
    eventually(lambda: gateway.mail(job["id"], "task 3's stdout:\n> task 3\n"))

    again = account.owner.make(f"/jobs/{job['id']}/resubmit", {"only_failed": True, "env": {"MENDED": "1"}})
    assert account.wait(again, "completed")["task_counts"] == {"completed": 1}
    assert sorted((account.workspace / "array/ran").read_text().split()[1::2]) == ["0", "10", "3", "3"]


def test_an_array_keeps_to_its_cap_and_shows_each_tasks_state(account):
    job = account.submit('until [ -e "go.$JOBGATE_TASK_ID" ]; do sleep 0.1; done', array="1-5:2%1", workdir="cap")
    account.wait(job, "running", task_counts={"running": 1, "queued": 2})
    eventually((account.workspace / "cap").is_dir)  # Slurm calls a task running before its wrapper has begun
    (account.workspace / "cap/go.1").touch()
    account.wait(job, "running", task_counts={"completed": 1, "running": 1, "queued": 1})
    account.control(job, "cancel")
    assert account.wait(job, "cancelled")["task_counts"] == {"completed": 1, "cancelled": 2}


def test_a_running_arrays_waiting_tasks_can_be_held(account):
    job = account.submit(UNTIL_TOLD, array="1-3%1")
    account.wait(job, "running", task_counts={"queued": 2, "running": 1})
    account.control(job, "hold")
    account.wait(job, "running", task_counts={"held": 2, "running": 1})
    let_go(account, job)
    account.wait(job, "held", task_counts={"held": 2, "completed": 1})
    account.control(job, "release")
    account.wait(job, "completed")


def test_an_administrator_reads_a_log_in_the_workspace_only_while_it_is_the_jobs_own(account, cluster, gateway):
    ask(cluster, f"mkdir -p {account.workspace}/logs")
    header = either(cluster, "#SBATCH -J own", "#$ -cwd -N own")
    named = either(cluster, "#SBATCH -o logs/%x-%08j.txt", "#$ -cwd -o logs")
    swap = 'echo private >data; ln -sf "$PWD/data" "$(readlink "../jobs/$JOBGATE_JOB_ID/stdout")"'
    own = [account.submit(f"{header}\necho own", array="2-2"), account.submit(f"{named}\necho own")]
    own.append(account.submit(f"{header}\necho own"))
    swapped = account.submit(f"{header}\n{swap}")
    for job in own:
        account.wait(job, "queued", "running", "completed")
        assert gateway.admin.get(f"/jobs/{job['id']}/logs?follow=true").text == "own\n"
        assert gateway.admin.get(f"/jobs/{job['id']}/logs").text == "own\n"
        assert any(path.is_symlink() for path in (account.workspace.parent / "jobs" / job["id"]).glob("stdout*"))
    account.wait(swapped, "completed")
    assert account.log(swapped) == "private\n"
    assert gateway.admin.get(f"/jobs/{swapped['id']}/logs").status_code == 403


def test_a_secret_reaches_the_script_and_nothing_else(account, cluster, gateway):
    secret = "hush-it's $(a) secret"
    job = account.submit(f'{UNTIL_TOLD}echo "$KEY"', env={"KEY": {"secret": secret}}, notify=["end"])
    account.wait_for_log(job, "waiting")
    number = account.wait(job, "running")["scheduler_job_id"]
    known = either(cluster, f"scontrol show job {number}; scontrol write batch_script {number} -", f"qstat -j {number}")
    seen = [ask(cluster, f"{known}; ps -eww -o args")]
    seen += [account.owner.get(f"/jobs/{job['id']}{path}").text for path in ("", "/request", "/files/secrets")]
    let_go(account, job)
    account.wait(job, "completed")
    assert account.log(job) == f"waiting\n{secret}\n"
    seen += eventually(lambda: gateway.mail(job["id"], "> [secret]"))
    with closing(sqlite3.connect(gateway.home / "jobgate.sqlite3")) as database:
        seen += [*database.iterdump(), gateway.log_file.read_text()]
    assert not [text for text in seen if "hush" in text]
    folder = account.workspace.parent / "jobs" / job["id"]
    eventually(lambda: ask(cluster, f"grep -rl hush {folder} || true") == f"{folder}/stdout\n")


def test_a_script_for_the_other_scheduler_runs_too(account, cluster):
    script = either(
        cluster,
        "#!/bin/bash\n#$ -N moved -l h_rt=600 -l gpu=1\necho $JOB_NAME $NSLOTS $JOB_ID",
        "#!/bin/bash\n#SBATCH -J moved -t 10 --gres=gpu:1\nsrun echo $SLURM_JOB_NAME $SLURM_NTASKS $SLURM_JOB_ID",
    )
    job = account.run(script, {})
    assert "script_translated" in [warning["code"] for warning in job["warnings"]]
    assert job["stdout"].split()[::2] == ["moved", job["scheduler_job_id"]]


def test_a_refusal_by_the_scheduler_is_final_and_has_its_words(gateway, cluster):
    account = gateway.account(cluster.kind)
    gateway.python(  # as if the cluster had dropped it since the approval, which checks it
        f"row = Account.objects.get(pk='{account.id}'); row.grant_json['scheduler_account'] = 'nosuch'; row.save()"
    )
    job = account.run("true")
    assert (job["state"], job["reason"]) == ("failed", "scheduler_refused")
    assert either(cluster, "Invalid account", "nosuch") in job["detail"]


def test_a_limit_on_the_schedulers_side_only_delays_a_job(account, cluster):
    def limit(count):
        ask(
            cluster,
            either(
                cluster,
                f"sacctmgr -i modify user {cluster.user} set MaxSubmitJobs={count or -1}",
                f"qconf -sconf | sed '1d; s/^max_u_jobs.*/max_u_jobs {count}/' >global && qconf -Mconf global",
            ),
        )

    first = account.wait(account.submit(UNTIL_TOLD), "running")
    limit(1)
    try:
        if cluster.kind == "slurm":
            eventually(lambda: "MaxSubmitJobs=1(" in ask(cluster, "scontrol show assoc_mgr flags=assoc"))
        second = account.wait(account.submit("echo ran"), "accepted", reason="scheduler_busy")
        let_go(account, first)
        assert account.wait(second)["state"] == "completed"
        assert account.log(second) == "ran\n"
        array = account.wait(account.submit("true", array="1-2"))
        if cluster.kind == "slurm":
            assert (array["reason"], "MaxSubmitJobs" in array["detail"]) == ("scheduler_refused", True), array
        else:  # Grid Engine counts an array as one job
            assert array["state"] == "completed"
    finally:
        limit(0)


def test_an_array_that_can_never_fit_the_queue_is_refused_at_once(gateway, account, cluster):
    if cluster.kind == "sge":
        ask(cluster, "qconf -sconf | sed '1d; s/^max_aj_tasks.*/max_aj_tasks 9999/' >global && qconf -Mconf global")
        gateway.cli("site", "update", "sge")
    request = {"account": account.id, "script": "true", "resources": {"gpus": 1, "walltime": "10m"}}
    (error,) = account.owner.post("/jobs", json=request | {"array": "1-10000"}).json()["errors"]
    assert (error["code"], error["fix"]) == ("too_many_tasks", "Split it into arrays of at most 9999 tasks.")
    assert either(cluster, "MaxJobCount", "max_aj_tasks") in error["detail"]
    assert account.owner.make("/jobs/check", request | {"array": "1-9999"})["errors"] == []


def test_a_duplicate_that_slips_through_exits_without_touching_the_output(account, cluster):
    job = account.submit(UNTIL_TOLD)
    account.wait_for_log(job, "waiting")
    first_id = account.wait(job, "running")["scheduler_job_id"]
    folder = account.workspace.parent / "jobs" / job["id"]
    submit = either(
        cluster,
        f"sbatch --wait -J {name_of(job)} -p zen2_0256_a40x2 -q zen2_0256_a40x2 -o /dev/null",
        f"qsub -sync y -N {name_of(job)} -S /bin/bash -l h_rt=60 -o /dev/null -j y",
    )
    ask(cluster, f"{submit} {folder}/attempt-1/wrapper")
    let_go(account, job)
    assert account.wait(job, "completed")["scheduler_job_id"] == first_id
    assert account.log(job) == "waiting\n"


def test_a_finished_job_that_the_scheduler_starts_again_by_mistake_does_not_run(account, cluster):
    job = account.run("echo ran")
    wrapper = account.workspace.parent / "jobs" / job["id"] / "attempt-1/wrapper"
    ask(cluster, f"{either(cluster, 'SLURM_JOB_ID', 'JOB_ID')}={job['scheduler_job_id']} bash {wrapper}")
    assert account.log(job) == "ran\n"


def test_a_job_that_renames_itself_is_still_followed_and_cancelled(account, cluster):
    rename = either(cluster, "scontrol update job=$SLURM_JOB_ID name=epoch-1", "qalter -N epoch-1 $JOB_ID")
    job = account.submit(f"{rename} || exit\n{UNTIL_TOLD}")
    account.wait_for_log(job, "waiting")
    eventually(lambda: name_of(job) in listing(cluster))
    account.control(job, "cancel")
    assert account.wait(job)["state"] == "cancelled"
    assert "epoch-1" not in listing(cluster)


def test_dependencies_wait_in_the_gateway(account):
    first = account.submit(UNTIL_TOLD + "exit 1")
    needs, follows = (account.submit("true", **{field: [first["id"]]}) for field in ("depends_on", "after"))
    account.wait(follows, "accepted", reason="dependency")
    let_go(account, first)
    assert account.wait(needs, reason="dependency_failed")["scheduler_job_id"] is None
    assert account.wait(follows)["state"] == "completed"


def test_availability_follows_jobs_and_drained_nodes(account, cluster):
    def free():
        shown = account.owner.read(f"/sites/{cluster.kind}/availability")
        return sum(each["free"] for each in shown["gpus"]), shown

    def free_now():
        request = {"account": account.id, "script": "true", "resources": {"gpus": 1, "walltime": "1m"}}
        return account.owner.make("/jobs/check", request)["availability"]["free_now"]

    models = either(cluster, {"a40": 4, "a100": 4}, {"a40": 4, "gtx1080": 16})
    total = sum(models.values())
    eventually(lambda: free()[0] == total, explain=free)
    assert {each["model"]: each["total"] for each in free()[1]["gpus"]} == models
    cards = [card["memory_free_mib"] for node in free()[1]["nodes"] for card in node["cards"]]
    assert set(cards) == either(cluster, set(), {8119, 45413})
    assert free_now() is True

    job = account.submit(UNTIL_TOLD)
    eventually(lambda: free()[0] == total - 1, explain=free)
    ask(cluster, either(cluster, "scontrol update nodename=ALL state=drain reason=test", "qmod -d '*'"))
    try:
        eventually(lambda: free()[0] == 0, explain=free)
        assert {node["state"] for node in free()[1]["nodes"]} == {"drained"}
        assert free_now() is False
    finally:
        ask(cluster, either(cluster, "scontrol update nodename=ALL state=resume", "qmod -e '*'"))
        let_go(account, job)


def test_a_job_waits_out_a_maintenance_and_goes_on_by_itself(gateway, account, cluster):
    gateway.cli("maintenance", "add", cluster.kind, "--duration", "1h")
    job = account.wait(account.submit("true"), "accepted", reason="maintenance")
    assert name_of(job) not in listing(cluster)
    with closing(sqlite3.connect(gateway.home / "jobgate.sqlite3", timeout=30)) as database, database:
        database.execute("UPDATE clusters_maintenance SET ends_at = starts_at")  # as if the hour had passed
    assert account.wait(job)["state"] == "completed"
