# Making, moving and deleting.

jg_make_parents() { [ -d "${jg_path%/*}" ] || jg_try mkdir -p -- "${jg_path%/*}"; }
jg_share() { ! jg_is_common "$2" || [ -L "$1" ] || jg_try chmod -R go+rX,go-w -- "$1"; }
jg_bytes() { du -scB1 "$@" | tail -n 1 | cut -f 1; }

# jg_make_folder PATH
jg_make_folder() {
    jg_find "$1"
    if [ -d "$jg_path" ]; then
        jg_say old
    else
        jg_find_folder "$1"
        jg_try mkdir -p -- "$jg_path"
        jg_say new
    fi
    jg_describe "$jg_path"
}

# jg_find_old PATH
jg_find_old() {
    jg_find_name "$1"
    jg_exists "$jg_path" || jg_fail missing
}

jg_remove_tree() {
    rm -rf --one-file-system -- "$1" 2>/dev/null && return
    find "$1" -xdev -type d ! -perm -700 -exec chmod u+rwx {} \; # package caches make their folders read-only
    rm -rf --one-file-system -- "$1"
}

# jg_delete PATH RECURSIVE: answers with the bytes freed.
jg_delete() {
    jg_find_old "$1"
    jg_say
    if [ -z "$2" ] && jg_is_folder "$jg_path"; then
        jg_try rmdir -- "$jg_path"
        jg_freed=0
    else
        jg_freed=$(jg_bytes "$jg_path")
        jg_try jg_remove_tree "$jg_path"
    fi
    jg_say "${jg_freed:-0}"
}

# jg_require_free SOURCE OVERWRITE: jg_path may get SOURCE, which replaces at most a file.
jg_require_free() {
    jg_exists "$jg_path" || return 0
    [ -n "$2" ] || jg_fail exists
    [ ! -d "$jg_path" ] || jg_fail folder
    ! jg_is_folder "$1" || jg_fail not_folder
}

# jg_rename SOURCE OVERWRITE: to jg_path.
jg_rename() {
    jg_require_free "$1" "$2"
    jg_make_parents
    jg_share "$1" "$jg_path"
    if [ -n "$2" ]; then
        jg_try mv -fT -- "$1" "$jg_path"
    else
        jg_try mv -nT -- "$1" "$jg_path"
        ! jg_exists "$1" || jg_fail exists
    fi
}

# jg_move SOURCE TARGET OVERWRITE
jg_move() {
    jg_find_old "$1"
    jg_source=$jg_path
    jg_say
    jg_find_name "$2"
    [[ $jg_path != "$jg_source"/* ]] || jg_fail itself
    [ "$jg_path" = "$jg_source" ] || jg_rename "$jg_source" "$3"
    jg_describe "$jg_path"
}
