# Uploads, archives and copies: all are put together aside, and then renamed into place.

jg_open_uploads() {
    [ ! -L "$jg_uploads" ] || jg_fail outside
    [ -d "$jg_uploads" ] || jg_try mkdir -p -m 700 "$jg_uploads"
}
jg_size() { if [ -f "$1" ] && [ ! -L "$1" ]; then stat -c %s -- "$1"; else echo 0; fi; }

# A request writes to KEY.RANDOM, and leaves it as KEY if it is not whole. One that was killed, or still waits for a
# client that has gone, has not done that. Taking its file by renaming needs no lock.
jg_find_part() {
    local each
    jg_part=$jg_uploads/$1
    [ -f "$jg_part" ] || for each in "$jg_part".*; do [ "$jg_part" -nt "$each" ] || jg_part=$each; done
}

jg_find_file() {
    jg_find_name "$1"
    [ ! -d "$jg_path" ] || jg_fail folder
}

# jg_received PATH KEY
jg_received() {
    jg_find_file "$1"
    jg_find_part "$2"
    jg_say "$(jg_size "$jg_part")"
}

jg_state() { ! jg_exists "$jg_path" || find "$jg_path" -maxdepth 0 -printf "${jg_format%\\0}"; }

# jg_upload PATH KEY RANDOM START TOTAL MODE MTIME GUARD. With GUARD, what it replaces must stay as it was reported.
jg_upload() {
    jg_find_file "$1"
    jg_open_uploads
    jg_part=$jg_uploads/$2 jg_own=$jg_uploads/$2.$3
    [ "$4" = 0 ] || jg_find_part "$2"
    jg_say "$(jg_size "$jg_part") $(jg_size "$jg_path")"
    [ -z "$8" ] || { jg_before=$(jg_state); jg_say "$jg_before"; }
    read -r _ || exit

    trap 'rm -f -- "$jg_own"' EXIT
    if [ "$4" = 0 ]; then rm -f -- "$jg_part"; else mv -T -- "$jg_part" "$jg_own" || jg_fail overtaken; fi
    jg_try dd of="$jg_own" bs=256K seek="$4" oflag=seek_bytes,nofollow conv=notrunc status=none
    [ -f "$jg_own" ] || jg_fail overtaken
    jg_have=$(jg_size "$jg_own")
    if [ "$jg_have" != "$5" ]; then
        jg_try mv -fT -- "$jg_own" "$jg_uploads/$2"
        jg_say part
        jg_say "$jg_have"
        exit
    fi

    jg_find_file "$1" # again, since much time may have passed
    [ -z "$8" ] || [ "$(jg_state)" = "$jg_before" ] || jg_fail changed
    jg_outcome=new
    ! jg_exists "$jg_path" || jg_outcome=old
    [ ! -f "$jg_path" ] || [ -L "$jg_path" ] || jg_try chmod --reference="$jg_path" -- "$jg_own"
    [ -z "$6" ] || jg_try chmod "$6" -- "$jg_own"
    [ -z "$7" ] || jg_try touch -d "@$7" -- "$jg_own"
    jg_rename "$jg_own" overwrite
    jg_say "$jg_outcome"
    jg_say "$5"
    jg_describe "$jg_path"
}

jg_make_stage() {
    jg_open_uploads
    jg_try mktemp -d "$jg_uploads/stage.XXXXXXXXXX"
    jg_stage=$jg_words
    trap 'jg_remove_tree "$jg_stage"' EXIT
    jg_try mkdir "$jg_stage/files"
}

# jg_check_merge FROM TO NAME. A link never stands in for a folder here, so nothing is written through one.
jg_check_merge() {
    local each name
    [ -w "$2" ] || jg_fail forbidden
    for each in "$1"/*; do
        name=${each##*/}
        jg_spare_common "$2/$name"
        if ! jg_is_folder "$each"; then
            ! jg_is_folder "$2/$name" || jg_fail folder "$3$name"
        elif jg_is_folder "$2/$name"; then
            jg_check_merge "$each" "$2/$name" "$3$name/"
        else
            ! jg_exists "$2/$name" || jg_fail not_folder "$3$name"
        fi
    done
}

jg_move_all() {
    local each whole=()
    for each in "$1"/*; do
        if jg_is_folder "$each" && jg_is_folder "$2/${each##*/}"; then
            jg_move_all "$each" "$2/${each##*/}" || return
        else
            whole+=("$each")
        fi
    done
    [ ${#whole[@]} = 0 ] || printf '%s\0' "${whole[@]}" | xargs -0 mv -f -t "$2" --
}

# Another merge may make a folder between our look and our rename. Looking again mends that.
jg_keep_moving() { jg_move_all "$@" || jg_move_all "$@" || jg_move_all "$@"; }

# jg_merge PATH: the stage's files into this folder.
jg_merge() {
    jg_find_folder "$1"
    jg_share "$jg_stage/files" "$jg_path"
    jg_make_parents
    if [ -d "$jg_path" ] || ! mv -T -- "$jg_stage/files" "$jg_path"; then
        jg_check_merge "$jg_stage/files" "$jg_path" "${1:+$1/}"
        jg_try jg_keep_moving "$jg_stage/files" "$jg_path"
    fi
}

# jg_unpack PATH. The gateway has written this tar. Its last member is `whole`, as tar takes some cuts for the end.
jg_unpack() {
    jg_find_folder "$1"
    jg_make_stage
    if jg_is_common "$jg_path"; then jg_say "${jg_path#"$jg_common"}"; else jg_say "${jg_path#"$jg_workspace"}"; fi
    jg_try tar -xf - -C "$jg_stage" --no-same-owner --warning=none
    [ -f "$jg_stage/whole" ] || exit
    jg_merge "$1"
    jg_describe "$jg_path"
}

# Pass on the names that are files or links, and that no link leads to.
jg_select() {
    local name above
    while IFS= read -rd '' name; do
        above=$name
        while [[ $above = */* ]]; do
            above=${above%/*}
            [ ! -L "$above" ] || continue 2
        done
        [ ! -f "$name" ] && [ ! -L "$name" ] || jg_say "./$name"
    done
}

jg_find_target() {
    if [ -d "$jg_source" ] && [ -n "$2" ]; then
        jg_find_folder "$1"
    else
        [ -n "$1" ] || jg_fail exists
        jg_find_name "$1"
        jg_require_free "$jg_source" "$2"
    fi
}

# jg_copy SOURCE TARGET OVERWRITE ONLY_BYTES. It says the size, and waits for a line before it copies.
jg_copy() {
    local copy=(cp -P '--preserve=mode,timestamps')
    jg_find_readable "$1"
    jg_source=$jg_path
    [ -d "$jg_source" ] || [ -f "$jg_source" ] || jg_fail special
    [ -z "$4" ] || cd "$jg_source" || jg_fail not_folder
    jg_say
    jg_find_target "$2" "$3"
    jg_make_stage
    if [ -n "$4" ]; then
        jg_try dd of="$jg_stage/asked" bs=64K count="$4" iflag=count_bytes,fullblock status=none
        jg_select <"$jg_stage/asked" >"$jg_stage/only" || jg_fail failed "No space left on device"
    else
        jg_say "$jg_source" >"$jg_stage/only" || jg_fail failed "No space left on device"
    fi
    jg_say "$(jg_bytes -l --apparent-size --files0-from="$jg_stage/only")"
    read -r _ || exit

    if [ -n "$4" ]; then
        jg_try xargs -0r -a "$jg_stage/only" "${copy[@]}" --parents -t "$jg_stage/files" --
    else
        rmdir "$jg_stage/files"
        jg_try "${copy[@]}" -RT -- "$jg_source" "$jg_stage/files"
    fi
    jg_try chmod -R u+rwX "$jg_stage/files"
    jg_find_target "$2" "$3"
    if [ -d "$jg_source" ] && [ -n "$3" ]; then jg_merge "$2"; else jg_rename "$jg_stage/files" "$3"; fi
    jg_describe "$jg_path"
}
