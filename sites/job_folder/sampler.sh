# Measuring what the job uses on this node, in a background shell that nothing waits for. `samples.py` reads the file.
# Times are in hundredths of a second, as the kernel counts them. The functions share jg_sample's variables.
# shellcheck disable=SC2013,SC2086,SC2206 # what is split here is numbers and paths in /proc

jg_clock() { read -r now _ </proc/uptime && now=$((10#${now/./} - began)); }

# jg_stat PID: its `parent`, and as `spent` the CPU time of itself and of the children that it has waited for.
jg_stat() {
    local text=
    read -rd '' text <"/proc/$1/stat"
    set -- ${text##*) }
    (($# > 15)) && parent=$2 spent=$((${12} + ${13} + ${14} + ${15}))
}

# What srun starts is no child of ours, so the job's processes are those that carry its mark, with their children and
# process groups.
jg_sample_processes() {
    local marked=$$ file pid key size sum=0 files=() ticks=() parents=()
    local marks=(-e "JOBGATE_RUN_ID=$JOBGATE_RUN_ID" ${SLURM_JOB_ID:+-e "SLURM_JOB_ID=$SLURM_JOB_ID"}) # srun --export drops ours
    for file in $(grep -lsxzF "${marks[@]}" /proc/[0-9]*/environ); do marked+=\|${file//[^0-9]/}; done
    for file in $(grep -lszE "^($marked) [^)]*\)|\) . ([0-9]+ )?($marked) [^)]*\$" /proc/[0-9]*/stat); do
        pid=${file//[^0-9]/}
        jg_stat "$pid" && ((pid != self)) || continue
        ticks[pid]=$spent parents[pid]=$parent files+=("/proc/$pid/status") sum=$((sum + spent))
    done
    # The time of a process that has ended goes to its parent, which may not be the job's.
    for pid in "${!old_ticks[@]}"; do
        for ((key = pid; old_parents[key] > 0 && parents[key] == 0; key = old_parents[key])); do :; done
        ((parents[key] > 0 || (gone += old_ticks[pid])))
    done
    old_ticks=() old_parents=()
    for pid in "${!ticks[@]}"; do old_ticks[pid]=${ticks[pid]} old_parents[pid]=${parents[pid]}; done
    ((cpu = gone + sum > cpu ? gone + sum : cpu, memory = 0))
    for size in $(grep -hsE '^Vm(RSS|HWM):' /dev/null "${files[@]}"); do
        case $size in
            Vm*) key=$size ;;
            [0-9]*) [ "$key" = VmHWM: ] || ((memory += size)); ((peak = size > peak ? size : peak)) ;;
        esac
    done
    ((peak = memory > peak ? memory : peak))
}

# A reading stands for the time since the round before. After a failure the tool is asked ever more rarely, so that
# calls that hang do not pile up.
jg_sample_gpus() {
    local readings=() lines=() card list
    gpu_memory=0
    ((now >= retry_at)) || return
    if ((${#own[@]})) || "jg_find_$jg_monitor"; then
        printf -v list ,%s "${own[@]}"
        "jg_read_$jg_monitor" "${list#,}"
    else
        own=()
    fi
    if ((${#readings[@]} == 0 || ${#readings[@]} != ${#own[@]})); then
        ((retry_at = now + (50 * jg_interval << failures++)))
        return
    fi
    state=read failures=0
    ((gpu_time += now - before))
    for card in "${!readings[@]}"; do
        set -- ${readings[card]}
        ((busy[card] += $1 * (now - before), all_busy += $1 * (now - before), gpu_memory = $2 > gpu_memory ? $2 : gpu_memory))
        ((gpu_peak[card] = $2 > gpu_peak[card] ? $2 : gpu_peak[card]))
        gpus[card]=${busy[card]}:${gpu_peak[card]}:$3
    done
}

# jg_plot TIME CPU GPU_TIME BUSY MEMORY GPU_MEMORY: four running totals, and two peaks since the point before.
jg_plot() {
    local slot=$(($1 / width)) old
    old=(${points[slot]//:/ })
    points[slot]=$1:$2:$3:$4:$(($5 > old[4] ? $5 : old[4])):$(($6 > old[5] ? $6 : old[5]))
}

jg_sample() {
    trap '' HUP INT QUIT ALRM TERM USR1 USR2 XCPU PIPE
    set +f
    export -n JOBGATE_RUN_ID
    export LC_ALL=C
    local IFS=$' \t\n' self=$BASHPID began=0 now=0 before=0 rounds=0 width=$((100 * jg_interval)) pause parent spent
    local cpu=0 gone=0 memory=0 peak=0 old_ticks=() old_parents=() points=() all each
    local state=off own=() gpus=() busy=() gpu_peak=() gpu_time=0 all_busy=0 gpu_memory=0 failures=0 retry_at=0
    jg_clock && jg_stat $$ && exec 7<> <(:) || return
    began=$now now=0 gone=$((-spent))
    while jg_stat "$self"; do
        # Our own time and the tool's stay at 0.5% of a core: where a round costs more, rounds get rarer.
        ((pause = 2 * spent - now / 100, pause = pause > jg_interval ? pause : jg_interval))
        read -rt "$pause" -u 7
        before=$now
        kill -0 $$ && jg_clock || return
        jg_sample_processes
        [ -z "$jg_monitor" ] || jg_sample_gpus
        while ((now / width >= 120)); do
            all=("${points[@]}") points=() width=$((2 * width))
            for each in "${all[@]}"; do jg_plot ${each//:/ }; done
        done
        jg_plot $now $cpu $gpu_time $all_busy $((memory >> 10)) $gpu_memory
        # Written over in place, so that a SIGKILL at any moment leaves a whole record.
        printf 'use %s;\nplot %s;\n' "$((++rounds)) $now $cpu $((peak >> 10)) $state $gpu_time${gpus:+ ${gpus[*]}}" \
            "${points[*]}" 1<>"$jg_folder/use$jg_suffix"
    done
}
