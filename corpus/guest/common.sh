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

targets_file=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/targets.txt

# describe TARGET: sets a variable for each column of its row.
# shellcheck disable=SC2034
describe() {
    read -r _ guest debian flavour loader triple target_flags < <(grep "^$1 " "$targets_file") ||
        die "there is no target '$1': see $targets_file"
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
