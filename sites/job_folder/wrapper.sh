# The only script that the scheduler sees. It holds none of the user's text.
# The lines above it give jg_folder, the scheduler's own spellings, jg_ids if it counts an array's tasks from 1, and
# the functions of the other parts.

[ -z "$jg_ids" ] || jg_task=${jg_ids[jg_task - 1]}
jg_suffix=${jg_task:+.$jg_task}
jg_record() { echo "$1 $(date +%s) ${*:2}" >>"$jg_folder/status$jg_suffix"; }
jg_hint() { [ -z "$jg_hints" ] || [ -p "$jg_hints" ] || echo "$1 ${jg_folder##*/}" >>"$jg_hints"; } 2>/dev/null
jg_note() { echo "jobgate: $*" >&9; }
jg_end() {
    trap - EXIT
    jg_rescue stdout 8
    jg_rescue stderr 9
    jg_record ended "$@"
    # shellcheck disable=SC2086 # some are not set yet
    kill -KILL $jg_witness $jg_timer $jg_sampler $jg_listener 2>/dev/null
    [ -z "$jg_runtime_dir" ] || rm -rf "$jg_runtime_dir"
    jg_hint ended
    jg_exit "$1"
}

# jg_rescue STREAM DESCRIPTOR: if the script has moved or removed its log, keep a copy in place of the link to it.
jg_rescue() {
    local link=$jg_folder/$1$jg_suffix
    [ ! -L "$link" ] || [ -e "$link" ] || cp --remove-destination "/proc/$$/fd/$2" "$link" 2>/dev/null
}

if [ "$1" != claimed ]; then
    # Making a link is atomic, on NFS too. A duplicate loses; a requeue or another task of the array has the same id.
    if ! ln -sn "$jg_id" "$jg_folder/claim" 2>/dev/null; then
        jg_holder=$(readlink "$jg_folder/claim") || { echo "jobgate: cannot write to $jg_folder" >&2; exit 1; }
        # A job that submits this file, which the scheduler shows as its command, means its script. A duplicate of the
        # gateway's has neither the file's name nor that job's variables.
        if [ "$jg_holder" != "$jg_id" ] && [[ $jg_name == wrapper || $JOBGATE_JOB_ID == "${jg_folder##*/}" ]]; then
            read -ra jg_interpreter < <(sed -n '1s/^#!//p' "$jg_folder/script")
            exec "${jg_interpreter[@]}" "$jg_folder/script" "$@"
        fi
        [ "$jg_holder" = "$jg_id" ] || exit 0
    fi
    # A controller that has lost its latest state starts a finished job again, and does not call that a requeue.
    [ "${jg_requeued:-0}" != 0 ] || ! grep -qs ^ended "$jg_folder/status$jg_suffix" || exit 0
    # `module` exists in login shells only.
    exec bash -l "$0" claimed "$PATH" $SECONDS
fi
PATH=$PATH:$2
jg_first_shell=$3

# jg_open STREAM [PATH]: make the stream's name in the folder lead to PATH, which is absolute or in the workspace.
jg_open() {
    local link=$jg_folder/$1$jg_suffix file=$2
    [[ $file == /* ]] || file=$JOBGATE_WORKSPACE/$file
    [ -n "$2" ] && [ ! -e "$link" ] || return 0
    [ ! -d "$file" ] || file+=/${JOBGATE_JOB_NAME//\//_}.${1:3:1}$jg_id$jg_suffix # as qsub -o does with a folder
    mkdir -p "${file%/*}" && if [ "$jg_append" ]; then : >>"$file"; else : >"$file"; fi && ln -s "$file" "$link" ||
        echo "jobgate: cannot write to $file, so $1 is kept here" >>"$link"
}

# jg_locate STREAM: set jg_STREAM_path to the file that the stream goes to.
jg_locate() {
    local file=$jg_folder/$1$jg_suffix
    [ ! -L "$file" ] || file=$(readlink "$file")
    printf -v "jg_$1_path" %s "$file"
}

# jg_mount NAME PATH: link to a path of the workspace. Another task may be doing the same.
jg_mount() {
    [ -e "$JOBGATE_WORKSPACE/$2" ] || { jg_note "the workspace has no $2, which is to be mounted as $1"; return 1; }
    [ -e "$1" ] || ln -sn "$JOBGATE_WORKSPACE/$2" "$1" 2>/dev/null
    [ "$1" -ef "$JOBGATE_WORKSPACE/$2" ] || { jg_note "cannot mount $2: the job's folder has another $1"; return 1; }
}

# A set-up line that fails is noted, and the job goes on. Like a module, it runs under `set -a`: the script is another
# process, and would not see the functions and variables that it defines.
jg_try() {
    jg_line=$1
    shopt -s expand_aliases
    alias exit=return # or a sourced file could end the wrapper
    set -a
    jg_eval >&8 2>&9 || jg_note "this set-up line of the site failed: $jg_line"
    unalias exit
    set +aeu
}
jg_eval() { eval "$jg_line"; }

# A signal for the wrapper alone (--signal=B:USR1) is passed on. One for all of the job's processes must not reach the
# script twice: it is told apart by its having ended the witness, too.
jg_watch() {
    sleep $((jg_nearly_walltime + 86400)) 8>&- 9>&- &
    jg_witness=$!
    disown
}
jg_pass_on() {
    [ "$jg_script" ] || [ $! = "$jg_witness" ] || jg_script=$! # it has only just been started
    jg_interrupted=yes
    jg_record signal "$1"
    sleep 0.2
    if kill -0 "$jg_witness" 2>/dev/null; then kill -"$1" "$jg_script" 2>/dev/null; else jg_watch; fi
}

# A line now and then while the script runs, after which the wrapper runs its traps. A timeout on the wrapper's own
# `read` would be a SIGALRM in older bash, and be passed on.
jg_tick() {
    trap '' "${jg_signals[@]}"
    while kill -0 "$jg_script" && echo; do read -rt 0.2 -u 7; done 7<> <(:)
}

# Grid Engine ends a job at its time limit by SIGKILL, which leaves no chance to say so afterwards.
# Its clock also ran while this shell and the one before it read their profiles, which $SECONDS includes.
jg_mark_limit() {
    trap '' HUP TERM USR1 USR2 XCPU
    jg_left=$((jg_nearly_walltime - jg_first_shell - SECONDS))
    [ $jg_left -le 0 ] || read -rt $jg_left <> <(:)
    jg_record limit
}

jg_record started
[ ! -f "$jg_folder/use$jg_suffix" ] || : >"$jg_folder/use$jg_suffix" # an earlier start's
trap 'jg_end 1 setup' EXIT
. "$jg_folder/launch" || exit
jg_hint started
jg_mark_limit &
jg_timer=$!
disown

jg_open stdout "$jg_stdout"
jg_open stderr "$jg_stderr"
exec 8>>"$jg_folder/stdout$jg_suffix" 9>>"$jg_folder/stderr$jg_suffix" || exit
jg_locate stdout
jg_locate stderr
[ -z "$jg_join" ] || { exec 9>&8; jg_stderr_path=$jg_stdout_path; }
[[ $jg_workdir == /* ]] || jg_workdir=$JOBGATE_WORKSPACE/$jg_workdir
{ mkdir -p "$jg_workdir" && cd "$jg_workdir"; } 2>&9 || exit
jg_start=$PWD
for ((jg_each = 0; jg_each < ${#jg_mounts[@]}; jg_each += 2)); do jg_mount "${jg_mounts[@]:jg_each:2}" || exit; done
jg_stdin_path=${jg_stdin:-/dev/null}
[[ $jg_stdin_path == /* ]] || jg_stdin_path=$PWD/$jg_stdin_path
[ -r "$jg_stdin_path" ] || { jg_note "cannot read $jg_stdin_path, the script's input"; exit; }
[ -z "$jg_venv" ] || [ -d "$jg_venv/bin" ] || { jg_note "there is no environment at $jg_venv"; exit; }
jg_pose

for jg_each in "${jg_before[@]}"; do jg_try "$jg_each"; done
for jg_each in "${jg_modules[@]}"; do
    # Environment Modules 3 reports a failure in words only.
    set -a
    module load "$jg_each" >"$jg_folder/module$jg_suffix" 2>&1
    jg_code=$?
    set +a
    export -n jg_code
    cat "$jg_folder/module$jg_suffix" >&9
    if [ $jg_code != 0 ] || grep -q ERROR: "$jg_folder/module$jg_suffix"; then
        jg_note "the module $jg_each did not load"
        jg_end 1 module
    fi
done

jg_add_stand_in
export -f module _module_raw ml 2>/dev/null # for the script's own `module load`
export JOBGATE_RUN_ID=$JOBGATE_JOB_ID$jg_suffix
jg_sample </dev/null &>/dev/null 8>&- 9>&- &
jg_sampler=$!
disown
jg_signals=(HUP INT QUIT ALRM TERM USR1 USR2 XCPU URG WINCH ABRT PWR IO PROF VTALRM {34..64})
if [ "$jg_may_enter" ] && jg_make_runtime_dir 2>&9; then
    jg_await_requests </dev/null &>/dev/null 8>&- 9>&- &
    jg_listener=$!
    disown
fi
jg_watch
# shellcheck disable=SC2064 # each trap names its signal
for jg_each in "${jg_signals[@]}"; do trap "jg_pass_on $jg_each" "$jg_each"; done
(
    trap - INT QUIT # bash starts background commands with these two ignored
    cd "$jg_start" && jg_run
) <"$jg_stdin_path" >&8 2>&9 8>&- 9>&- &
jg_script=${jg_script:-$!}
# If a signal and the script's end come together, bash's `wait` can lose the exit status, and then never returns.
# So it is only called once the script is gone.
while kill -0 "$jg_script" 2>/dev/null; do
    while read -r _; do :; done < <(jg_tick 2>/dev/null 8>&- 9>&-)
done
while jg_interrupted=; wait "$jg_script" 2>/dev/null; jg_code=$?; [ "$jg_interrupted" ]; do :; done

[ ! -e "${jg_runtime_dir:-/dev/null}/unattended" ] || jg_end 1 terminal
# shellcheck disable=SC2064 # the script's outcome stands, whatever an epilog does
trap "jg_end $jg_code" EXIT
for jg_each in "${jg_after[@]}"; do jg_try "$jg_each"; done
jg_end "$jg_code"
