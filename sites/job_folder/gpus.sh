# Finding and reading the job's own GPUs, for the sampler. A step that fails says why in `state`.
# jg_find_VENDOR leaves the tool's names for them in `own`. jg_read_TOOL leaves "PERCENT USED_MIB TOTAL_MIB" in `readings`.

# jg_ask COMMAND...: its output as `lines`. `read` has a limit of its own, as no signal ends a tool that a driver holds.
jg_ask() {
    local text
    type -P "$1" >/dev/null || { state=missing; return 1; }
    state=silent
    read -rd '' -n 65536 -t $((3 * jg_interval + 1)) text < <(timeout -s KILL $((3 * jg_interval)) "$@")
    IFS=$'\n' read -rd '' -a lines <<<"$text"
    [ "$text" ]
}

# jg_pick LIST: of `cards`, which are all that the job's programs can open, those that the scheduler's LIST names.
jg_pick() {
    local names name card picked=()
    state=unsure
    IFS=, read -ra names <<<"$1"
    for name in "${names[@]}"; do
        if [[ $name == GPU-* ]]; then
            for card in "${!cards[@]}"; do [[ ${uuids[card]} != "$name"* ]] || picked[card]=${cards[card]}; done
        elif [[ ! $name =~ ^(0|[1-9][0-9]{0,2})$ ]]; then
            return 1 # such as a MIG slice, whose card is shared
        elif ((${#cards[@]} == ${#names[@]})); then
            picked=("${cards[@]}") # the whole node, or a device cgroup hides the rest, however they are numbered
        elif [[ ${cards[name]} && $ordered ]]; then
            picked[name]=${cards[name]}
        fi
    done
    ((${#picked[@]} == ${#names[@]} && ${#picked[@]} > 0)) || return
    # A list of another length is not the scheduler's grant, but perhaps a login script's default.
    ((${#picked[@]} == jg_gpus || (jg_nodes > 1 && ${#picked[@]} < jg_gpus))) && own=("${picked[@]}")
}

# Where no variable names the job's GPUs, they are known only if it has all that it can see.
jg_all() { ((jg_nodes > 1)) || (IFS=,; echo "${!cards[*]}"); }

jg_find_nvidia() {
    local line model cards=() uuids=() ordered=yes
    jg_ask nvidia-smi --query-gpu=uuid,name --format=csv,noheader || return
    for line in "${lines[@]}"; do
        [[ $line =~ ^(GPU-[0-9a-f-]+),\ (.+) ]] || return # a card that is missing from the list would shift the rest
        cards+=("${BASH_REMATCH[1]}")
        # nvidia-smi counts by bus, and CUDA the fastest first.
        [[ ${model:=${BASH_REMATCH[2]}} == "${BASH_REMATCH[2]}" || $CUDA_DEVICE_ORDER == PCI_BUS_ID ]] || ordered=
    done
    uuids=("${cards[@]}")
    jg_pick "${CUDA_VISIBLE_DEVICES-$(jg_all)}"
}

# DCGM's engine runs outside the job's cgroup, and has numbers of its own.
jg_find_dcgm() {
    local line id uuids
    jg_find_nvidia || return
    uuids=("${own[@]}") own=()
    jg_ask dcgmi discovery -l || return
    for line in "${lines[@]}"; do
        [[ ! $line =~ ^\|\ ([0-9]+)\ +\| ]] || id=${BASH_REMATCH[1]}
        [[ $line =~ UUID:\ (GPU-[0-9a-f-]+) && " ${uuids[*]} " == *" ${BASH_REMATCH[1]} "* ]] && own+=("$id")
    done
    ((${#own[@]} == ${#uuids[@]}))
}

# ROCm counts the kernel's nodes that it can open. AMD's tools list all cards in another order, so they meet by address.
# amd-smi has replaced rocm-smi. Where a node has both, its amd-smi may be an early one that writes other formats.
jg_find_amd() {
    local node key value line card cards=() uuids=() ordered=yes addresses nodes=$jg_root/sys/class/kfd/kfd/topology/nodes
    local -A has
    for ((node = 0; node < 256; node++)); do
        has=()
        while read -r key value; do has[$key]=$value; done <"$nodes/$node/properties"
        ((has[simd_count] > 0)) && true <"$jg_root/dev/dri/renderD${has[drm_render_minor]}" || continue
        value=${has[location_id]}
        printf -v line %04X:%02X:%02X.%X "${has[domain]:-0}" $((value >> 8)) $((value >> 3 & 31)) $((value & 7))
        printf -v key GPU-%016x "${has[unique_id]:-0}"
        cards+=("$line") uuids+=("$key")
    done
    jg_pick "${ROCR_VISIBLE_DEVICES-${HIP_VISIBLE_DEVICES-${CUDA_VISIBLE_DEVICES-$(jg_all)}}}" || return
    addresses=("${own[@]}") own=()
    if type -P rocm-smi >/dev/null; then jg_ask rocm-smi --showbus; else jg_ask amd-smi list; fi || return
    for line in "${lines[@]}"; do
        [[ ! $line =~ ^GPU(\[|:\ )([0-9]+) ]] || card=${BASH_REMATCH[2]}
        [[ ${line^^} =~ (PCI\ BUS|BDF):\ ([0-9A-F:.]+) && " ${addresses[*]} " == *" ${BASH_REMATCH[2]} "* ]] && own+=("$card")
    done
    state=unsure
    ((${#own[@]} == ${#addresses[@]}))
}

# jg_rows PATTERN: a reading from each line that matches.
jg_rows() {
    local line
    for line in "${lines[@]}"; do [[ ! $line =~ $1 ]] || readings+=("${BASH_REMATCH[*]:1}"); done
}

jg_read_nvidia() {
    jg_ask nvidia-smi --query-gpu=utilization.gpu,memory.used,memory.total --format=csv,noheader,nounits -i "$1" &&
        jg_rows '^([0-9]{1,3}), ([0-9]{1,7}), ([0-9]{1,7})$'
}

# dmon's group belongs to its connection, so the engine deletes it however dcgmi ends. One of `dcgmi group -c` would
# outlive a SIGKILL. The fields are GPU_UTIL, FB_USED and FB_TOTAL.
jg_read_dcgm() {
    jg_ask dcgmi dmon -e 203,252,250 -c 1 -i "$1" && jg_rows '^ *GPU [0-9]+ +([0-9]{1,3}) +([0-9]{1,7}) +([0-9]{1,7}) *$'
}

jg_read_amd() {
    local line card percent=() used=() total=()
    if type -P rocm-smi >/dev/null; then
        jg_ask rocm-smi -d "${own[@]}" --showuse --showmeminfo vram
    else
        jg_ask amd-smi metric --usage --mem-usage --gpu "${own[@]}"
    fi || return
    for line in "${lines[@]}"; do
        [[ ! $line =~ ^GPU(\[|:\ )([0-9]+) ]] || card=${BASH_REMATCH[2]}
        [[ $line =~ ([A-Z][^:]*):\ ([0-9]{1,13})(\ ?%|\ MB)?$ ]] || continue
        case ${BASH_REMATCH[1]} in
            'GPU use (%)' | GFX_ACTIVITY) percent[card]=${BASH_REMATCH[2]} ;;
            'VRAM Total Used Memory (B)') used[card]=$((BASH_REMATCH[2] >> 20)) ;;
            'VRAM Total Memory (B)') total[card]=$((BASH_REMATCH[2] >> 20)) ;;
            USED_VRAM) used[card]=${BASH_REMATCH[2]} ;; # its MB are MiB
            TOTAL_VRAM) total[card]=${BASH_REMATCH[2]} ;;
        esac
    done
    for card in "${own[@]}"; do
        [[ ${percent[card]} && ${used[card]} && ${total[card]} ]] && readings+=("${percent[card]} ${used[card]} ${total[card]}")
    done
}
