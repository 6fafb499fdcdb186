#compdef lvl
# zsh completion for lvl. To load it, after compinit: source <(lvl completion zsh)

_lvl() {
  local program=${${(Q)words[1]}/#\~\//$HOME/} line word
  local -a answer whole partial
  answer=("${(@f)$(command $program __complete zsh "${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)}")
  case $answer[1] in
    files) compset -P 1 '--*='; _files ;;
    dirs) compset -P 1 '--*='; _files -/ ;;
    programs) _command_names -e ;;
    words)
      for line in $answer[2,-1]; do
        word=${line%%$'\t'*}
        if [[ $line == *$'\t...' ]]; then
          partial+=("$word")
        elif [[ $line == *$'\t'* ]]; then
          whole+=("$word:${line#*$'\t'}")
        else
          compadd -- "$word"
        fi
      done
      compadd -S '' -a partial
      (( ! $#whole )) || _describe lvl whole
      (( compstate[nmatches] ))
      ;;
  esac
}

if [[ $funcstack[1] == _lvl ]]; then
  _lvl "$@"
else
  compdef _lvl lvl
fi
