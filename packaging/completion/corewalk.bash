# shellcheck shell=bash
# Commands and options are read from --help, so that they are always those of the installed program.
_corewalk() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local program=${COMP_WORDS[0]} commands command='' word words=''
    commands=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [ -z "$command" ] && grep -qxF -- "$word" <<<"$commands"; then
            command=$word
        fi
    done

    case $previous in
    --format) words='text json html sentry' ;;
    --locals) words='none crashed all' ;;
    --sysroot | --debug-dir | --cache-dir | --store)
        mapfile -t COMPREPLY < <(compgen -d -- "$current")
        return
        ;;
    show | export) words=latest ;;
    esac
    if [[ $current == -* ]]; then
        words=$("$program" ${command:+"$command"} --help |
            sed -n '/^Options:/,/^$/s/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
    elif [ "$COMP_CWORD" = 1 ]; then
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current" && compgen -f -- "$current")
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -o filenames -F _corewalk corewalk
