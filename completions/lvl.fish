# fish completion for lvl. To load it: lvl completion fish | source

function __lvl_complete
    set -l program (string replace -r '^~/' -- "$HOME/" (commandline -opc)[1])
    set -l token (commandline -ct)
    command -q $program; or return
    set -l answer (command $program __complete fish (commandline -cp | string collect) 2>/dev/null)
    switch "$answer[1]"
        case files
            complete -C "__lvl_any_command $token"
        case dirs
            complete -C "__lvl_any_command $token" | string match -- '*/'
        case programs
            complete -C "$token"
        case words
            string join -- \n $answer[2..]
    end
end

complete -c lvl -f -k -a '(__lvl_complete)'
