function __easel_complete
    set -l typed (commandline -ct)
    set -l words (commandline -opc)
    if easel complete -- $words[2..] "$typed" 2>/dev/null
        __fish_complete_path "$typed"
    end
end
complete -c easel -f -a '(__easel_complete)'
