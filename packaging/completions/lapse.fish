# Completes lapse's commands, actions and flags from its own help, and otherwise file names.

function __lapse_choices --argument-names pattern
    set -l words (commandline -opc)
    $words[1] help $words[2..3] 2>/dev/null | string match -rv '^  lapse ' |
        string replace -rf "^  ($pattern) +" '$1'\t
end

function __lapse_wants_word
    test (count (commandline -opc)) -le 2; and __lapse_choices '[a-z]+' >/dev/null
end

complete -c lapse -n __lapse_wants_word -f -a '(__lapse_choices "[a-z]+")'
complete -c lapse -n 'string match -q -- "-*" (commandline -ct)' -a '(__lapse_choices "--[a-z-]+")'
