# Listing and downloading.

# The tests for `find` that leave out what a job's folder hides.
jg_hide() {
    jg_hidden=()
    [ "$jg_path" != "$jg_job" ] || jg_hidden=(! -path './launch*' ! -path './secrets*')
}

# jg_list PATH DEPTH AFTER COUNT. The record `~/AFTER` is sorted in, and all up to it is dropped.
jg_list() {
    jg_find_readable "$1"
    jg_describe "$jg_path"
    printf '%(%s)T\0' -1
    if [ -d "$jg_path" ]; then
        cd "$jg_path" || jg_fail forbidden
        jg_hide
        { find . -mindepth 1 -maxdepth "$2" "${jg_hidden[@]}" -printf "$jg_format"; jg_say \~/"$3"; } |
            sort -z -t/ -k2 | sed -z '0,/^~/d' | sed -zn "1,$4p" || jg_fail failed "The folder cannot be sorted."
    fi
    jg_say
}

# jg_open PATH [ONLY...]: as file 3, so that a file that is replaced meanwhile does not change under the reader.
jg_open() {
    jg_find_readable "$1"
    [ ! -d "$jg_path" ] || jg_fail folder
    [ -f "$jg_path" ] || jg_fail special # a pipe would block
    exec 3<"$jg_path" || jg_fail forbidden
    [ $# = 1 ] || jg_require_one_of "${@:2}"
}

# jg_require_one_of PATH...: the open file is what counts, since a link can be changed at any moment.
jg_require_one_of() {
    local opened each
    IFS= read -rd '' opened < <(realpath -ez /dev/fd/3)
    [ "$(stat -Lc %h /dev/fd/3)" = 1 ] || jg_fail members_only # a hard link is some other file, too
    for each; do [ "$opened" != "$PWD/$each" ] || return 0; done
    jg_fail members_only
}

# jg_copy_out START COUNT
jg_copy_out() { dd if=/dev/fd/3 bs=256K iflag=skip_bytes,count_bytes skip="$1" count="$2" 2>/dev/null; }

# jg_read PATH [ONLY...]: describe the file, then send each range that is asked for.
jg_read() {
    jg_open "$@"
    jg_describe -L /dev/fd/3
    while read -r jg_start jg_count; do jg_copy_out "$jg_start" "$jg_count" || exit; done
}

# jg_pack PATH FILTER...
jg_pack() {
    jg_find_readable "$1"
    cd "$jg_path" || jg_fail not_folder
    jg_hide
    [ -z "$jg_common" ] || [ "$jg_path" != "$jg_workspace" ] || jg_hidden=(! -path ./common)
    jg_say
    # 1 means that a file changed while it was read, as a running job's log does.
    find . -mindepth 1 -maxdepth 1 "${jg_hidden[@]}" -printf '%P\0' |
        { tar -cf - -b 128 --no-unquote --null -T - || [ $? = 1 ]; } | "${@:2}"
}
