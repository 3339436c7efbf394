#compdef lapse
# Completes lapse's commands, actions and flags from its own help, and otherwise file names.

local pattern='[a-z][a-z]*'
local -a topic=(${words[2,CURRENT-1]}) choices

if [[ $PREFIX == -* ]]; then
    pattern='--[a-z-]*'
fi
if [[ $PREFIX == -* ]] || ((CURRENT <= 3)); then
    choices=(${(f)"$(${~words[1]} help ${topic[1,2]} 2>/dev/null |
        sed -n "/^  lapse /d; s/^  \($pattern\)  */\1:/p")"})
fi
_describe lapse choices || _files
