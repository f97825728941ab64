# shellcheck shell=bash
# Shared by the scripts in this folder.
set -euo pipefail
shopt -s inherit_errexit
umask 022

cache=${COREWALK_GUEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/corewalk-guests}
cache=$(realpath -m "$cache")

die() {
    echo "${0##*/}: $*" >&2
    exit 125
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/ { /shellcheck/d; s/^# \?//p }' "$0" >&2
    exit 125
}

debian_arch() {
    case $1 in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    s390x) echo s390x ;;
    *) die "no guest for '$1': use x86_64, aarch64 or s390x, which also runs s390 programs" ;;
    esac
}

# cached DIRECTORY COMMAND...: unless DIRECTORY exists, has COMMAND fill the empty folder that it
# gets as its last argument. The folder appears whole or not at all, however many callers race.
cached() {
    local directory=$1
    shift
    [[ -d $directory ]] && return
    mkdir -p "${directory%/*}"
    (
        flock 9
        [[ -d $directory ]] && exit
        rm -rf "$directory.partial"
        mkdir "$directory.partial"
        "$@" "$directory.partial" >&2
        mv "$directory.partial" "$directory"
    ) 9>"$directory.lock"
}
