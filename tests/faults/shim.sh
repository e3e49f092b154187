#!/bin/sh
# Stands on the login shell's PATH as mkdir, sbatch and qsub. It runs the real one, and can wait before and after.
shims=${0%/bin/*}
PATH=${PATH#*"$shims/bin:"}
for path; do :; done
account=${path%%/jobs/*}
account=${account##*/}

gate() {
    gate=$shims/$account.$1
    [ -e "$gate/armed" ] && mv "$gate/armed" "$gate/reached" 2>/dev/null || return 0
    flock "$gate/reached" true
    [ ! -e "$gate/crash" ] || kill -KILL "-$(ps -o sid= -p $$ | tr -d ' ')" 0 # this SSH session's own processes
}

case $path in
*/jobs/*/attempt-*/wrapper)
    gate submit
    [ ! -e "$shims/$account.refused" ] || set -- --no-such-option "$@"
    words=$("${0##*/}" "$@")
    status=$?
    echo "$words"
    [ $status != 0 ] || echo "$path $words" >>"$shims/submissions"
    gate submitted
    exit $status
    ;;
*/jobs/*/attempt-*)
    gate mark
    mkdir "$@" || exit
    [ ! -e "$shims/$account.full" ] || ln -s /dev/full "$path/wrapper"
    gate marked
    exit 0
    ;;
*/jobs/*) gate folder ;;
esac
exec "${0##*/}" "$@"
