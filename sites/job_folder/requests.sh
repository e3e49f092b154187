# Letting the job's owner in. Until someone asks, this is one idle shell: no sshd runs, and no port is open.

# Sockets need a short path on the node's own disk. A scheduler that sets TMPDIR removes it even after a SIGKILL.
jg_make_runtime_dir() {
    local parent=/tmp
    [ ! -d "$TMPDIR" ] || [ ${#TMPDIR} -gt 32 ] || parent=$TMPDIR
    jg_runtime_dir=$(mktemp -d "$parent/jobgate-XXXXXXXX") && export JOBGATE_RUNTIME_DIR=$jg_runtime_dir
}

# Each line of the file names an agent, a request and a task. `agent/relay.py` is the other end.
jg_await_requests() {
    trap '' "${jg_signals[@]}"
    local seen=0 lines line agent request task
    : >>"$jg_folder/launch.requests" && exec 7<> <(:) || return
    while kill -0 $$; do
        lines=()
        mapfile -t -s $seen lines <"$jg_folder/launch.requests"
        ((seen += ${#lines[@]}))
        for line in "${lines[@]}"; do
            IFS=' ' read -r agent request task <<<"$line"
            [ "$task" = "$jg_task" ] && [ -f "$jg_folder/$request" ] || continue
            (cd "$jg_start" && jg_set_environment && export -p && export -pf) | {
                jg_python "$jg_folder/$agent" listen "$jg_folder/$request" $$ "$jg_runtime_dir"
                echo '{"error": "The node of the job lacks python3."}' >>"$jg_folder/$request"
            } 7>&- &
        done
        read -rt 1 -u 7
    done
}
