# jg_provide NAME PROGRAM PACKAGE...: put the program on the PATH, if need be by installing it into the workspace.
jg_provide() {
    local home=$JOBGATE_WORKSPACE/.jobgate/apps/$1
    type -P "$2" >/dev/null && return
    [ $# -gt 2 ] || { echo "jobgate: $2 is not installed on this cluster. Ask its administrators." >&2; return 127; }
    [ -e "$home/installed" ] || (
        mkdir -p "${home%/*}" && exec 9>>"$home.lock" || exit
        flock 9 # some file systems have no locks, and the gateway seldom starts two installations at once
        [ ! -e "$home/installed" ] || exit 0
        python3 -m venv --clear "$home" && "$home/bin/python" -m pip install --no-cache-dir "${@:3}" &&
            touch "$home/installed"
    ) || return
    PATH=$PATH:$home/bin # last, so that `python` stays the project's
}
