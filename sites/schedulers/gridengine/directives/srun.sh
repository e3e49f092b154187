#!/bin/bash
# shellcheck disable=SC2016,SC2064,SC2317 # it writes shell code for other hosts, and traps with present values
# Stands in for Slurm's srun on Grid Engine: runs the command once for each task, spread over the job's hosts.
unset TMOUT # it would end each `read` that waits
tasks=${SLURM_NTASKS:-1} nodes=0 per_node= has_tasks=
while [[ $1 == -* ]]; do
    option=$1
    shift
    case $option in
        --) break ;;
        -n | --ntasks) tasks=$1 has_tasks=yes; shift ;;
        --ntasks=*) tasks=${option#*=} has_tasks=yes ;;
        -n[0-9]*) tasks=${option#-n} has_tasks=yes ;;
        -N | --nodes) nodes=$1; shift ;;
        --nodes=*) nodes=${option#*=} ;;
        -N[0-9]*) nodes=${option#-N} ;;
        --ntasks-per-node) per_node=$1; shift ;;
        --ntasks-per-node=*) per_node=${option#*=} ;;
        -D | --chdir) cd -- "$1" || exit; shift ;;
        --chdir=*) cd -- "${option#*=}" || exit ;;
        -o* | -e* | --output* | --error*)
            echo "srun: $option is not available on Grid Engine; the output goes to the job's own" >&2
            [[ $option == -? || $option == --output || $option == --error ]] && shift ;;
        --*=* | -[!-]?*) ;;
        # Options without a value. Any other takes the next word.
        -[EHIKklOQsuvXZ] | --exact | --exclusive | --kill-on-bad-exit | --label | --no-kill | --overcommit | \
            --overlap | --oversubscribe | --preserve-env | --pty | --quiet | --unbuffered | --verbose | --whole) ;;
        *) shift ;;
    esac
done

fail() { echo "srun: $*" >&2; exit 1; }

# Set `hosts` to those that get tasks, this one first, and `counts` to how many each gets, in proportion to its slots.
share_out() {
    local host count index task least slots=()
    hosts=() counts=()
    if [[ -r $PE_HOSTFILE ]]; then
        # A host has a line for each of its queues.
        while read -r host count; do
            hosts+=("$host") slots+=("$count")
        done < <(awk '!($1 in n) { order[++i] = $1 } { n[$1] += $2 }
            END { for (j = 1; j <= i; j++) print order[j], n[order[j]] }' "$PE_HOSTFILE")
    fi
    ((${#hosts[@]})) || hosts=("$HOSTNAME") slots=(1)
    if [[ ! $has_tasks ]] && ((!nodes && ${SLURM_NNODES:-1} > 1 && ${#hosts[@]} > tasks)); then
        fail "Grid Engine spread the job over ${#hosts[@]} nodes, so $tasks tasks would leave some idle." \
            "Ask for whole nodes, or for a task for each slot."
    fi
    hosts=("${hosts[@]:0:nodes && nodes < tasks ? nodes : tasks}")
    for host in "${hosts[@]}"; do counts+=(1); done
    for ((task = ${#hosts[@]}; task < tasks; task++)); do
        least=0
        for index in "${!hosts[@]}"; do
            ((counts[index] * slots[least] < counts[least] * slots[index])) && least=$index
        done
        counts[least]=$((counts[least] + 1))
    done
}

# run_tasks FIRST COUNT COMMAND...: run this host's tasks, wait for them and for `others`, and exit with the highest status.
run_tasks() {
    local task pid status worst=0 signal
    for signal in TERM USR1 USR2; do
        trap "interrupted=1; pass_on $signal" $signal
    done
    for ((task = 0; task < $2; task++)); do
        SLURM_PROCID=$(($1 + task)) SLURM_LOCALID=$task "${@:3}" &
        own+=($!)
    done
    for pid in "${own[@]}" "${others[@]}"; do
        # If a signal and the task's end come together, bash's `wait` can lose the exit status. So it comes afterwards.
        while kill -0 "$pid" 2>/dev/null; do read -rt 0.1 -u 7; done 7<> <(:)
        while interrupted=; wait "$pid"; status=$?; [[ $interrupted ]]; do :; done
        ((status > worst)) && worst=$status
    done
    exit $worst
}

pass_on() {
    local input
    kill -"$1" "${own[@]}" 2>/dev/null
    for input in "${inputs[@]}"; do echo "$1" >&"$input"; done
}

# On another host: run the tasks, and take the names of signals from standard input. Its end means that srun is gone.
serve() {
    { while read -r signal; do kill -"$signal" $$; done; kill -TERM $$; } <&0 &>/dev/null &
    trap "kill -KILL $! 2>/dev/null" EXIT
    disown
    run_tasks "$@"
}

# connect HOST: start a shell there that reads from a new entry of `inputs`, and reports to `answers` whether it runs.
connect() {
    local input
    mkfifo "$pipes/$1" && exec {input}<>"$pipes/$1" || exit
    (
        trap '' TERM USR1 USR2 # these reach the tasks through `pass_on`
        set -o pipefail
        exec <"$pipes/$1" {input}>&-
        qrsh -inherit "$1" /bin/bash -s | {
            while IFS= read -r line && [[ $line != *srun-connected ]]; do printf '%s\n' "$line"; done
            if [[ $line == *srun-connected ]]; then echo >&"$answers"; else echo "$1" >&"$answers"; fi
            cat
        }
    ) &
    others+=($!) inputs+=("$input")
    echo 'echo srun-connected' >&"$input"
}

# program_for NODE FIRST COUNT COMMAND...: print what the other host's shell runs.
# It goes through standard input, since `qrsh -V` would write secrets to disk, and qrsh splits arguments again.
program_for() {
    local name
    echo 'for name in SGE_GPU CUDA_VISIBLE_DEVICES; do [[ ! ${!name} ]] || own_gpus=${!name}; done'
    for name in $(compgen -e); do
        case $name in
            HOST | HOSTNAME | TMP | TMPDIR | QUEUE | SGE_JOB_SPOOL_DIR | SGE_BINDING | SGE_HGR_*) ;; # each host's own
            SHELLOPTS | BASHOPTS) ;; # read-only
            # The GPUs that the site names on that host, or else the same ones as here.
            SGE_GPU) printf 'export SGE_GPU=${SGE_GPU-%q}\n' "$SGE_GPU" ;;
            CUDA_VISIBLE_DEVICES) printf 'export %s=${own_gpus-%q}\n' "$name" "${!name}" ;;
            *) printf 'export %s=%q\n' "$name" "${!name}" ;;
        esac
    done
    export -pf
    declare -f run_tasks pass_on serve
    printf 'export SLURM_NODEID=%q SLURMD_NODENAME=%q\n' "$1" "${hosts[$1]}"
    printf 'cd %q || exit; serve' "$PWD"
    printf ' %q' "${@:2}"
    echo
}

# Start the tasks of the other hosts. If one of those cannot be reached, no task starts anywhere.
start_others() {
    local host node first=${counts[0]}
    pipes=$(mktemp -d) && mkfifo "$pipes/.answers" && exec {answers}<>"$pipes/.answers" || exit
    trap 'rm -rf "$pipes"' EXIT
    for host in "${hosts[@]:1}"; do connect "$host"; done
    for node in "${others[@]}"; do
        read -r -u "$answers" host
        [[ ! $host ]] || fail "cannot start tasks on $host. The parallel environment $PE must allow \`qrsh -inherit\`" \
            "(control_slaves). Ask the site's administrators, or use one node."
    done
    for ((node = 1; node < ${#hosts[@]}; node++)); do
        program_for "$node" "$first" "${counts[node]}" "$@" >&"${inputs[node - 1]}"
        first=$((first + counts[node]))
    done
}

nodes=${nodes##*-} # of a range, the upper end
[[ $nodes =~ ^[0-9]+$ && $per_node =~ ^[0-9]*$ ]] || fail "a number of nodes or tasks is not a number."
[[ $has_tasks || ! $per_node ]] || tasks=$((per_node * (nodes ? nodes : ${SLURM_NNODES:-1})))
[[ $tasks =~ ^[1-9][0-9]*$ ]] || fail "'$tasks' is not a number of tasks."
share_out
export SLURM_NTASKS=$tasks SLURM_NODEID=0
if ((tasks == 1)); then
    SLURM_PROCID=0 SLURM_LOCALID=0 exec "$@"
fi
own=() others=() inputs=()
if ((${#hosts[@]} > 1)); then
    nodelist=$(IFS=,; echo "${hosts[*]}")
    export SLURM_JOB_NODELIST=$nodelist SLURM_NODELIST=$nodelist
    start_others "$@"
fi
run_tasks 0 "${counts[0]}" "$@"
