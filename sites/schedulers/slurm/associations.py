"""The accounts, QoS and users in Slurm's accounting database."""

import re

from sites.schedulers.base import Association
from sites.schedulers.slurm.nodes import SCONTROL
from sites.ssh.framing import timeout
from sites.ssh.programs import Run

_SHOW = f"{timeout(0.25)} sacctmgr --noheader --parsable2 show"


def grant_names(run: Run) -> dict[str, list[str]]:
    """Without accounting Slurm takes any name, and with PrivateData it shows only some accounts."""
    commands = {"scheduler_account": f"{_SHOW} account format=account", "qos": f"{_SHOW} qos format=name"}
    answers = run(commands | {"config": f"{_SHOW} config"})
    if re.search(r"^PrivateData *=.*(accounts|all)", answers.pop("config").text, re.MULTILINE | re.IGNORECASE):
        del answers["scheduler_account"]
    return {field: answer.text.splitlines() for field, answer in answers.items() if answer.status == 0}


def associations(run: Run) -> list[Association] | None:
    answers = run({"config": f"({SCONTROL} show config)", "rows": f"{_SHOW} assoc format=cluster,user,account,maxjobs"})
    if answers["rows"].status != 0:
        return None
    clusters = re.findall(r"^ClusterName += (\S+)", answers["config"].text, re.MULTILINE)
    rows = (row for line in answers["rows"].text.splitlines() if len(row := line.split("|")) == 4)
    # An association without a user is the account's own. A user may have one for each partition.
    most_jobs = {(user, account): jobs for cluster, user, account, jobs in rows if user and cluster in clusters}
    return [
        Association(user, account, (int(jobs) or None) if jobs.isdecimal() else None)
        for (user, account), jobs in sorted(most_jobs.items())
    ]
