# shellcheck shell=bash
# Completes lapse's commands, actions and flags from its own help, and otherwise file names.

_lapse() {
    local current=${COMP_WORDS[COMP_CWORD]} pattern='[a-z][a-z]*'
    local topic=("${COMP_WORDS[@]:1:COMP_CWORD-1}")

    if [[ $current == -* ]]; then
        pattern='--[a-z-]*'
    elif ((COMP_CWORD > 2)); then
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$("${1/#\~/$HOME}" help "${topic[@]:0:2}" 2>/dev/null |
        sed -n "/^  lapse /d; s/^  \($pattern\) .*/\1/p")" -- "$current")
}

complete -o default -F _lapse lapse
