# jg_python ARGUMENT...: replace this shell by Python, if there is one. The system's comes before a module's or a user's.
jg_python() {
    local python
    for python in /usr/bin/python3 /usr/libexec/platform-python python3; do
        ! type -P $python >/dev/null || exec $python -I -S "$@"
    done
}
