"""Stand-ins for the tools that measure GPUs, on a node with eight. Their output was written here, in the formats of
nvidia-smi's manual and of the sources of dcgmi, rocm_smi.py and amd-smi.
None was recorded on real hardware.

Card N is busy 10 N + 5 percent of the time and holds N + 1 GiB, so that a figure tells which card was read.
"""

CARDS = range(8)

# VISIBLE is what a device cgroup leaves, and OTHER a card of another model.
NVIDIA_SMI = r"""
case $1 in
--query-gpu=uuid,name)
    for n in ${VISIBLE:-0 1 2 3 4 5 6 7}; do
        [ "$n" = "$OTHER" ] && model='NVIDIA A40' || model=Tesla\ V100-SXM2-32GB
        echo "GPU-${n}abcdef0-1111-2222-3333-444455556666, $model"
    done ;;
--query-gpu=utilization.gpu,memory.used,memory.total)
    [ "$2 $3" = '--format=csv,noheader,nounits -i' ] || exit 2
    for uuid in ${4//,/ }; do n=${uuid:4:1}; echo "${PERCENT:-$((10 * n + 5))}, $((1024 * (n + 1))), 32768"; done ;;
esac
"""

# DCGM's numbers run the other way here, and no cgroup hides a card from it.
DCGMI = r"""
rule=+--------+----------------------------------------------------------------------+
if [ "$*" = 'discovery -l' ]; then
    printf '8 GPUs found.\n%s\n| GPU ID | %-68s |\n%s\n' $rule 'Device Information' $rule
    for id in {0..7}; do
        printf '| %-6s | %-68s |\n' $id 'Name: Tesla V100-SXM2-32GB' '' "PCI Bus ID: 00000000:1$id:00.0" \
            '' "Device UUID: GPU-$((7 - id))abcdef0-1111-2222-3333-444455556666"
        echo $rule
    done
    printf '0 NvSwitches found.\n+-----------+\n| Switch ID |\n+-----------+\n'
elif [ "${*:1:6}" = 'dmon -e 203,252,250 -c 1 -i' ]; then
    printf '#Entity   GPUTL  FBUSD  FBTTL\nID\n'
    for id in ${7//,/ }; do printf 'GPU %-5s %-6s %-6s %-6s\n' $id $((75 - 10 * id)) $((8 - id << 10)) 32768; done
fi
"""

# rocm-smi's numbers also run the other way.
ROCM_SMI = r"""
printf '\n\n======= ROCm System Management Interface =======\n'
if [ "$1" = --showbus ]; then
    for id in {0..7}; do printf 'GPU[%s]\t\t: PCI Bus: 0000:C%s:00.0\n' $id $((7 - id)); done
elif [[ $* == '-d '*' --showuse --showmeminfo vram' ]]; then
    ids=${*:2:$#-4}
    for id in $ids; do printf 'GPU[%s]\t\t: %s\n' $id "GPU use (%): $((75 - 10 * id))" $id 'GFX Activity: 4711'; done
    echo '======= Memory Usage (Bytes) ======='
    for id in $ids; do
        printf 'GPU[%s]\t\t: VRAM Total %sMemory (B): %s\n' $id '' $((32 << 30)) $id 'Used ' $((8 - id << 30))
    done
fi
echo '======= End of ROCm SMI Log ======='
"""

AMD_SMI = r"""
if [ "$*" = list ]; then
    for id in {0..7}; do printf 'GPU: %s\n    BDF: 0000:c%s:00.0\n    KFD_ID: 4541%s\n\n' $id $((7 - id)) $id; done
elif [ "${*:1:4}" = 'metric --usage --mem-usage --gpu' ]; then
    for id in "${@:5}"; do
        printf 'GPU: %s\n    USAGE:\n' $id
        printf '        %s\n' "GFX_ACTIVITY: $((75 - 10 * id)) %" 'UMC_ACTIVITY: 1 %' 'VCN_ACTIVITY: [0 %, N/A]'
        echo '    MEM_USAGE:'
        printf '        %s: %s MB\n' TOTAL_VRAM 32768 USED_VRAM $((8 - id << 10)) TOTAL_VISIBLE_VRAM 256 USED_GTT 11
        echo
    done
fi
"""


def install(folder, **replaced):
    """Each call is noted in `calls`. A tool that is replaced by None is left out."""
    folder.mkdir(exist_ok=True)
    for name, code in ({"nvidia_smi": NVIDIA_SMI, "dcgmi": DCGMI, "rocm_smi": ROCM_SMI} | replaced).items():
        if code is not None:
            tool = folder / name.replace("_", "-")
            tool.write_text(f'#!/bin/bash\necho "${{0##*/}} $*" >>{folder}/calls\n{code}')
            tool.chmod(0o755)
    return folder


def amd_node(root, visible=CARDS):
    """What the kernel shows of AMD cards: node 0 is the processor, and a cgroup bars the other cards' devices."""
    (root / "dev/dri").mkdir(parents=True)
    nodes = ["simd_count 0\nlocation_id 0\ndrm_render_minor 0\n"]
    for n in CARDS:
        nodes += [f"simd_count 480\nlocation_id {0xC0 + n << 8}\ndomain 0\ndrm_render_minor {128 + n}\n"]
        nodes[-1] += f"unique_id {0xF000000000000000 + n}\n"
    for number, text in enumerate(nodes):
        (folder := root / f"sys/class/kfd/kfd/topology/nodes/{number}").mkdir(parents=True)
        (folder / "properties").write_text(text)
    for n in visible:
        (root / f"dev/dri/renderD{128 + n}").touch()
    return root
