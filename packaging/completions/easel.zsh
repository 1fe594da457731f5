#compdef easel
local offered takes_paths
offered=$(easel complete -- "${(@Q)words[2,CURRENT]}" 2>/dev/null) && takes_paths=1
local -a all=(${(f)offered})
compadd -S '' -- ${(M)all:#*:}
compadd -- ${all:#*:}
[[ -z $takes_paths ]] || _files
