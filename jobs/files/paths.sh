# Finding a path, and keeping it inside.

export LC_ALL=C
unset TAR_OPTIONS GZIP POSIXLY_CORRECT CDPATH
umask 022 # the account's folder is closed to others, and a course's files must be readable
shopt -s dotglob nullglob
set -o pipefail
trap '' XFSZ
jg_format='%y %s %Ts %m %i-%C@/%P\0'

jg_say() { printf '%s\0' "$*"; }
jg_fail() { jg_say "!$*"; exit 1; }
jg_try() { jg_words=$("$@" 2>&1 | head -c 2000) || jg_fail failed "$jg_words"; }
jg_describe() { find "$@" -maxdepth 0 -printf "$jg_format" || jg_fail missing; }
jg_exists() { [ -e "$1" ] || [ -L "$1" ]; }
jg_is_folder() { [ -d "$1" ] && [ ! -L "$1" ]; }

# jg_enter FOLDER JOB COMMON IS_TEACHER MAY_LEAVE
# Links above an account's folder are the site's; those inside it are not trusted.
jg_enter() {
    jg_common= jg_job= jg_is_teacher=$4 jg_may_leave=$5
    [ -n "$3" ] && cd -P "${3%/*}" && jg_common=$PWD/${3##*/}
    cd -P "$1" || jg_fail failed "The account's folder cannot be entered."
    jg_workspace=$PWD/workspace jg_uploads=$PWD/uploads
    [ -z "$2" ] || jg_job=$PWD/jobs/$2
    jg_root=${jg_job:-$jg_workspace}
}

# jg_find PATH: set jg_path to where it leads, and jg_there to the part of that which exists.
# The kernel decides what exists: `realpath -m` never ends on some loops of links.
jg_find() {
    local there=$jg_root${1:+/$1} rest=
    until [ -e "$there" ]; do
        [ ! -L "$there" ] || jg_fail dangling
        rest=/${there##*/}$rest there=${there%/*}/
        there=${there%/}
        [ -n "$there" ] || jg_fail missing
    done
    IFS= read -rd '' jg_there < <(realpath -ez -- "$there") || jg_fail missing
    jg_path=$jg_there$rest
    case $jg_path/ in
    "${jg_job:-//}"/launch* | "${jg_job:-//}"/secrets*) jg_fail missing ;;
    "$jg_workspace"/* | "${jg_job:-//}"/* | "${jg_common:-//}"/*) ;;
    *) [ -n "$jg_may_leave" ] || jg_fail outside ;;
    esac
    [ -z "$rest" ] || [ ! -d "$jg_there" ] || [ -x "$jg_there" ] || jg_fail forbidden
}

jg_find_readable() {
    jg_find "$1"
    [ -e "$jg_path" ] || jg_fail missing
    [ -r "$jg_path" ] && { [ ! -d "$jg_path" ] || [ -x "$jg_path" ]; } || jg_fail forbidden
}

jg_is_common() { [[ $1/ = "${jg_common:-//}"/* ]]; }

# jg_find_folder PATH: a folder to write in, which may be yet to make.
jg_find_folder() {
    jg_find "$1"
    ! jg_is_common "$jg_path" || [ -n "$jg_is_teacher" ] || jg_fail teachers
    [ -d "$jg_there" ] || jg_fail not_folder
    [ -w "$jg_there" ] || jg_fail forbidden
}

# jg_find_name PATH: a name to make, replace or remove. If it is a link, then the link is meant.
jg_find_name() {
    local parent=
    [[ $1 != */* ]] || parent=${1%/*}
    jg_find_folder "$parent"
    jg_path+=/${1##*/}
    jg_spare_common "$jg_path"
}

jg_spare_common() { [ -z "$jg_common" ] || [ "$1" != "$jg_workspace/common" ] || jg_fail common; }
