# shellcheck shell=bash
_easel() {
    # Bash splits words at ':', '@' and '=', so they are taken from the line instead.
    local line=${COMP_LINE:0:COMP_POINT} words offered candidate quoted
    read -ra words <<<"$line"
    [[ $line != *' ' ]] || words+=('')
    local typed=${words[-1]}
    local kept=$((${#typed} - ${#2}))
    if offered=$(easel complete -- "${words[@]:1}" 2>/dev/null); then
        compopt -o default 2>/dev/null
    fi
    COMPREPLY=()
    while IFS= read -r candidate; do
        [[ $candidate && $candidate == "$typed"* ]] || continue
        printf -v quoted %q "${candidate:kept}"
        COMPREPLY+=("$quoted")
        [[ $candidate != *: ]] || compopt -o nospace 2>/dev/null
    done <<<"$offered"
}
complete -F _easel easel
