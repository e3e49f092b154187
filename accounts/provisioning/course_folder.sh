# Sharing a course's folder by POSIX ACLs, as the teacher's Unix user. Lists of users are names split by spaces.

# jg_uids USERS: the ids of those that exist.
# shellcheck disable=SC2086 # a list of names
jg_uids() { [ -z "$1" ] || getent passwd $1 | cut -d : -f 3; }

# jg_entries PERMISSIONS UIDS: a list for setfacl.
# shellcheck disable=SC2086 # a list of uids
jg_entries() { [ -z "$2" ] || printf ",u:%s:$1" $2; }

jg_has_acl() { [[ $(ls -ld -- "$1") = ??????????+* ]]; }

# jg_setfacl ARGUMENTS: a failure leaves the students out, which is safe, and is reported.
jg_setfacl() {
    local words
    words=$(setfacl "$@" 2>&1) || ! echo "problem: ${words//$'\n'/ }"
}

# jg_own_parents FOLDER...: the user's own folders above these, by the path as written and by the real one.
jg_own_parents() {
    local folder path
    for folder; do
        for path in "$folder" "$(realpath -m -- "$folder")"; do
            while path=${path%/*}; [ -n "$path" ]; do [ ! -O "$path" ] || realpath -- "$path"; done
        done
    done | sort -u
}

# jg_open_to FOLDER PERMISSIONS UIDS: replace the whole ACL of one of the gateway's folders.
jg_open_to() {
    [ -d "$1" ] || return 0
    [ -n "$3" ] && jg_setfacl --set "u::rwx,g::-,o::-$(jg_entries "$2" "$3")" -- "$1" && return
    setfacl -b -- "$1" 2>/dev/null
    chmod go= -- "$1" # this also voids any entry that is left
}

# jg_share_course FOLDER USERS
jg_share_course() {
    local uids
    uids=$(jg_uids "$2")
    jg_open_to "$1" x "$uids" && jg_open_to "$1/common" rx "$uids"
}

# jg_close_way FOLDER...: undo the `chmod go+x` of release 0.1.0. A folder that others may list was open before.
jg_close_way() {
    local path mode
    while IFS= read -r path; do
        mode=$(stat -c %a -- "$path") || return
        [[ $mode != *1? ]] || chmod g-x -- "$path" || return
        [[ $mode != *1 ]] || chmod o-x -- "$path" || return
    done < <(jg_own_parents "$@")
}

# jg_open_way USERS FORMER_USERS FOLDER...: let the users pass. The entries that the owner has made stay as they are.
jg_open_way() {
    local uids former path acl uid add remove
    uids=$(jg_uids "$1")
    former=$(jg_uids "$2")
    shift 2
    while IFS= read -r path; do
        acl= add= remove=
        ! jg_has_acl "$path" || acl=$(getfacl -cnpE -- "$path") || [ -z "$former" ] || return
        for uid in $former; do [[ $acl != *"user:$uid:--x"* ]] || remove+=,u:$uid; done
        [ -z "$remove" ] || setfacl -n -x "${remove#,}" -- "$path" || return
        [ -n "$uids" ] && [[ $(stat -c %a -- "$path") != *[1357][1357] ]] || continue
        for uid in $uids; do [[ $acl = *"user:$uid:"* ]] || add+=,u:$uid:x; done
        # The mask gains x alone. If setfacl worked it out, it could bring back rights that the owner has masked.
        if [ -z "$add" ] || jg_setfacl -n -m "${add#,}" -- "$path"; then chmod g+x -- "$path" || return; fi
    done < <(jg_own_parents "$@")
}
