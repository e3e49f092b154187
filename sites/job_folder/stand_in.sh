# What a job gets when it calls sbatch or qsub. It has the gateway check the options, calls the real command, and leaves
# a record by which the gateway takes the job on. All of that goes by files: see `children.py`.
# The lines above give jg_prefix, jg_directives_end, jg_submitter, perhaps jg_shell_option, and patterns for options:
# jg_without_value, jg_unchecked for those that ask for no resource, and jg_no_job.
# It starts no process but the real command, as workflow engines call it thousands of times.

spool=${0%/*/*} name=${0##*/} real='' US=$'\x1f'
account=${spool%/*}
hint() { [ ! -f "$account/hints" ] || echo "child ${account##*/}" >>"$account/hints"; } 2>/dev/null
IFS=: read -ra folders <<<"$PATH"
for folder in "${folders[@]}"; do
    [[ $folder != "$spool"/* && -x $folder/$name ]] && real=$folder/$name && break
done
[ "$real" ] || { echo "$name: command not found" >&2; exit 127; }

# `shape` gets all that a check depends on, and so is the same for most jobs of one workflow.
options=() shape='' is_wrapped=''
while [[ $1 == -* && $1 != -- ]]; do
    [[ ! $1 =~ $jg_no_job ]] || exec "$real" "${options[@]}" "$@"
    count=2
    [[ ! $1 =~ $jg_without_value && $# -gt 1 ]] || count=1
    [[ $1 != -pe || $# -lt 3 ]] || count=3
    [[ $1 != --wrap* && "$1 $2" != -b\ [yt1]* ]] || is_wrapped=yes
    [[ $1 =~ $jg_unchecked ]] || for word in "${@:1:count}"; do shape+=$word$US; done
    options+=("${@:1:count}")
    shift $count
done
[ "$1" != -- ] || shift
# The scheduler shows the wrapper as the job's command.
[[ $1 != */jobs/*/attempt-*/wrapper ]] || set -- "${1%/attempt-*}/script" "${@:2}"

lines=() directives='' checked=''
if [ "$is_wrapped" ]; then :
elif [ $# = 0 ]; then
    IFS= read -rd '' script
    mapfile -t lines <<<"$script"
elif [ -f "$1" ]; then
    mapfile -t lines <"$1"
fi
for line in "${lines[@]}"; do
    if [[ $line == "$jg_prefix"* ]]; then
        directives+=$line$'\n'
        read -r option rest <<<"${line#"$jg_prefix"}"
        [[ $option =~ $jg_unchecked && " $rest" != *[[:space:]]-* ]] || checked+=$line$'\n'
    elif [[ $jg_directives_end && $line =~ $jg_directives_end ]]; then
        break
    fi
done
shape=$checked$US$shape

# The gateway writes each approval as a line that sets `added`, for the options that it adds.
approved='' added=()
[ ! -f "$spool/approved" ] || . "$spool/approved"
question=$spool/question-$HOSTNAME-$$
if [ -z "$approved" ] && printf '%s\x1e' "$shape" 2>/dev/null >"$question"; then
    hint
    exec 7<> <(:)
    # A chain must not break while the gateway is away. The job is then checked once it is back.
    until [[ $answer == *$'\x1e'*$'\x1e' ]] || ((SECONDS >= ${JOBGATE_CHECK_SECONDS:-20})); do
        read -rt 0.1 -u 7
        IFS= read -rd '' answer <"$question" || [ -f "$question" ] || break
    done
    exec 7>&-
    rm -f "$question"
    [[ $answer != *$'\x1e'*$'\x1e' ]] || { answer=${answer#*$'\x1e'}; eval "${answer%$'\x1e'}"; }
fi

# A bash script runs under bash, as it does through the gateway, and not under the queue's shell.
[[ ! $jg_shell_option || ${lines[0]} != '#!'*[/\ ]bash* || " $directives ${options[*]}" == *" $jg_shell_option"* ]] ||
    added+=("$jg_shell_option" /bin/bash)
unset JOBGATE_JOB_ID JOBGATE_JOB_NAME JOBGATE_RUN_ID JOBGATE_TASK_ID JOBGATE_RUNTIME_DIR
if [ -z "$is_wrapped" ] && [ $# = 0 ]; then
    output=$("$real" "${options[@]}" "${added[@]}" <<<"$script")
else
    output=$("$real" "${options[@]}" "${added[@]}" "$@")
fi
status=$?
if [[ $'\n'$output =~ $'\n'(Submitted\ batch\ job\ |Your\ job(-array)?\ )?([0-9]+) ]]; then
    printf -v words "%s$US" "${BASH_REMATCH[3]}" "$jg_submitter" "$approved" "$PWD" "$1" "$directives" "${options[@]}"
    printf '%s\x1e' "${words//$'\x1e'/}" 2>/dev/null >"$spool/job-${BASH_REMATCH[3]}"
    hint
fi
[ -z "$output" ] || printf '%s\n' "$output"
exit $status
