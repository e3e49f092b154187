"""What a site adds to Grid Engine for its GPUs: a prolog that hands them out, and a load sensor that reports them."""

from sites.profiles.model import Profile
from sites.sandbox.gridengine.objects import gpu_resources
from sites.sandbox.layout import Layout, Node, Queue
from sites.sandbox.machine import Machine
from sites.schedulers.gridengine.settings import GridEngineSettings

# A GPU is taken while its link leads to the spool folder of a job that has not yet written its usage.
PROLOG = r"""#!/bin/bash
asked() {
    BASE/bin/qstat -j "$JOB_ID" | sed -nE "s/^hard resource_list:.*[ ,]($1)=([^,]*).*/\2/p" |
        sed 's/true/1/I' | grep . || echo 0
}
read -r _ slots _ < "$SGE_JOB_SPOOL_DIR/pe_hostfile"
case $HOSTNAME in
CASES
    *) exit 0 ;;
esac
((count > 0)) || exit 0
exec 9> "BASE/sge/gpus/$HOSTNAME.lock"
flock 9
given=()
for ((gpu = 0; gpu < total && ${#given[@]} < count; gpu++)); do
    link=BASE/sge/gpus/$HOSTNAME.$gpu
    if [[ ! -e $link || -s $link/usage || $link -ef $SGE_JOB_SPOOL_DIR ]]; then
        ln -sfn "$SGE_JOB_SPOOL_DIR" "$link"
        given+=("$gpu")
    fi
done
IFS=,
echo "VARIABLE=${given[*]:-0}" >> "$SGE_JOB_SPOOL_DIR/environment"
"""

LOAD_SENSOR = """#!/bin/sh
while read -r request && [ "$request" != quit ]; do
    echo begin
    cat BASE/sge/load/$HOST
    echo end
done
"""


def write(machine: Machine, layout: Layout, profile: Profile) -> None:
    machine.directory("sge/gpus", owner=machine.uid)
    cases = [
        f"    {node.name}) total={node.gpus} count={gpus_of_job(node, queue, profile)} ;;"
        for queue in layout.queues
        for node in queue.nodes
        if node.gpus
    ]
    prolog = PROLOG.replace("VARIABLE", profile.environment.gpu_variable or "SGE_GPU").replace(
        "CASES", "\n".join(cases)
    )
    machine.write("libexec/prolog", prolog.replace("BASE", str(machine.base)), mode=0o755)
    machine.write("libexec/load-sensor", LOAD_SENSOR.replace("BASE", str(machine.base)), mode=0o755)
    for node in layout.nodes:
        values = load_values(node, profile).items()
        machine.write(f"sge/load/{node.name}", "".join(f"{node.name}:{name}:{value}\n" for name, value in values))


def gpus_of_job(node: Node, queue: Queue, profile: Profile) -> str:
    """Build a shell expression for the number of GPUs that the job has on this node."""
    asked = f"$(asked '{'|'.join(gpu_resources(node, profile))}')"
    if queue.whole_node:
        return str(node.gpus)
    spellings = {"slots": "$slots", "queue": "1", "count_per_slot": f"$(({asked} * slots))"}
    return spellings.get(profile.settings(GridEngineSettings).gpus_as, asked)


def load_values(node: Node, profile: Profile) -> dict[str, object]:
    """Report the node's size in place of this machine's, which would keep large jobs waiting."""
    memory = dict.fromkeys(["mem_total", "mem_free", "virtual_total", "virtual_free"], f"{node.memory_mib}M")
    values: dict[str, object] = {"num_proc": node.cpus, **memory, "gpu.ndev": node.gpus}
    if node.gpu:
        model = next(name for name, gpu in profile.gpus.items() if gpu is node.gpu)
        values["gpu.names"] = f"{model};" * node.gpus
        free_bytes = (node.gpu.usable_memory or node.gpu.memory or 0) * 2**20
        for number in range(node.gpus):
            readings = {"mem_free": free_bytes, "util": 0, "procs": 0, "clock": 1500}
            values |= {f"gpu.cuda.{number}.{name}": value for name, value in readings.items()}
    return values
