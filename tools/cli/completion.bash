# shellcheck shell=bash
# The program knows its commands and options. Where it offers nothing, bash completes a file's name.
_ibscope() { mapfile -t COMPREPLY < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}"); }
complete -o default -F _ibscope ibscope
