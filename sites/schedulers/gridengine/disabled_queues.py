"""Finding the jobs that wait because their queues are disabled. qstat's own list gives no reason."""

import re
import shlex
from collections import defaultdict

_STATES = """
$2 == "name" { name = $3 }
$2 == "total" { total = $3 }
$2 == "disabled_manual" { manual = $3 }
$2 == "disabled_calendar" { print (total > 0 && manual + $3 >= total ? "disabled" : "open"), name }"""


def disabled_queues_code(users: str) -> str:
    """Build the code that lists which waiting jobs fit each disabled queue, and which fit any other.

    It costs one command while no queue is disabled on all of its hosts.
    """
    return f"""jg_fitting() {{
    local jobs; jobs=$(qstat -s p -u {shlex.quote(users)} -q "$2") &&
        echo "fit $1:" $(awk 'NR > 2 {{ print $1 }}' <<<"$jobs")
}}
jg_states=$(qstat -g c -ext -xml | awk -F '[<>]' {shlex.quote(_STATES)})
jg_disabled=$(sed -n 's/^disabled //p' <<<"$jg_states") jg_open=$(sed -n 's/^open //p' <<<"$jg_states" | paste -sd,)
if [ "$jg_disabled" ] && {{ [ -z "$jg_open" ] || jg_fitting "" "$jg_open"; }}; then
    for jg_each in $jg_disabled; do jg_fitting "$jg_each" "$jg_each"; done
fi"""


def read_disabled_queues(text: str) -> dict[str, list[str]]:
    """Return the disabled queues for each job that fits no other."""
    fitting = {queue: ids.split() for queue, ids in re.findall(r"^fit ([^\s:]*):(.*)$", text, re.MULTILINE)}
    have_another = set(fitting.pop("", []))
    queues = defaultdict(list)
    for queue, ids in fitting.items():
        for job_id in set(ids) - have_another:
            queues[job_id].append(queue)
    return queues
