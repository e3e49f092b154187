# One attempt at submitting a job. Sending the same attempt again is always safe: only the sender that makes the
# marker goes on, and any other gets the receipt. The first line printed says what happened.

# jg_create_markers MARKER...: for a large batch, one process makes all markers, and says which of them it has made.
jg_create_markers() {
    while read -r jg_line; do
        [[ ! $jg_line =~ [0-9a-f-]{36}/attempt-[0-9]+ ]] || jg_ours[${BASH_REMATCH[0]}]=yes
    done <<<"$(mkdir -v "$@" 2>/dev/null)"
}
declare -A jg_ours
jg_place=0

# jg_mark FOLDER ATTEMPT
jg_mark() {
    jg_attempt=$1/attempt-$2 jg_is_ours=${jg_ours[${1##*/}/attempt-$2]}
    # A slow scheduler must not push the batch past its deadline: the rest comes with the next one. The first job
    # always goes, or a slow start would put it off for ever.
    if [ $((jg_place++)) != 0 ] && [ $SECONDS -ge 5 ]; then
        [ -z "$jg_is_ours" ] || rmdir "$jg_attempt" 2>/dev/null
        echo skipped
        return 1
    fi
    [ -z "$jg_is_ours" ] || return 0
    jg_words=$(mkdir "$jg_attempt" 2>&1) && return
    if [ -d "$jg_attempt" ]; then
        echo receipt
        head -c 65536 "$jg_attempt/receipt" 2>/dev/null
    else
        printf 'unwritable\n%s' "$jg_words"
    fi
    return 1
}

# jg_fill FOLDER ATTEMPT SCRIPT LAUNCH SECRETS IDS
# The three texts are escaped for `printf %b`. This is a function and printf is built in, so the secrets are on no
# command line.
jg_fill() {
    jg_mark "$1" "$2" || return
    # `<>` does not truncate, so it cannot disturb a job of an earlier attempt that is reading the same text.
    if ! { cd "$1" && printf %b "$3" 1<>script && printf %b "$4" 1<>launch &&
        { [ -z "$5" ] || (umask 077 && printf %b "$5" 1<>secrets); } &&
        printf '#!/bin/bash\njg_folder=%q jg_ids=(%s)\n%s' "$1" "$6" "$jg_wrapper" >"$jg_attempt/wrapper"
    } 2>/dev/null; then
        rm -rf "$jg_attempt"
        printf 'unwritable\nThe disk or the quota is full.'
        return 1
    fi
}

# jg_run COMMAND...: set jg_words to the command's output and a last line with its status.
# A command that announces that it will sleep and retry is killed, as it would hold up the batch for minutes. It sleeps
# a second at least. So if it is gone within a second of its start, it has not retried, and its status is set to 75.
jg_run() {
    local line began ended is_killed=
    jg_words=
    read -r began _ </proc/uptime
    while IFS= read -r -t 86400 line; do # the time limit overrides a TMOUT
        jg_words+=$line$'\n'
        [[ $jg_retry_notice && $line =~ $jg_retry_notice ]] && is_killed=yes && kill -USR1 $!
    done < <(
        set -m # a process group, since the command may be a site's wrapper around the real one
        trap 'kill -KILL -- -$! $!' USR1
        "$@" 2>&1 &
        wait $!
        printf '\nexit %s\n' $?
    )
    [ -n "$is_killed" ] && read -r ended _ </proc/uptime || return 0
    ((10#${ended/./} - 10#${began/./} >= 95)) || jg_words=${jg_words%exit *}$'exit 75\n'
} 2>/dev/null

# jg_submit FOLDER ATTEMPT SCRIPT LAUNCH SECRETS IDS COMMAND...
jg_submit() {
    jg_fill "$@" || return
    jg_run "${@:7}" "$jg_attempt/wrapper"
    { printf %s "$jg_words" >"$jg_attempt/receipt"; } 2>/dev/null
    printf 'receipt\n%s' "$jg_words"
}

# jg_withdraw FOLDER ATTEMPT: take the marker and the run lock, so that no attempt can submit or run the job any more.
jg_withdraw() {
    jg_mark "$1" "$2" || return
    ln -sn nobody "$1/claim" 2>/dev/null
    if [ "$(readlink "$1/claim")" = nobody ]; then echo withdrawn; else echo receipt; fi
}
