# A line for each target: its source without ".c", and what it links.
fuzz_targets = {
    'emulator': core_dep,
    'handover': mux_dep,
    'history': client_dep,
    'status': core_dep,
    'keys': mux_dep,
    'sync': core_dep,
    'file_messages': core_dep,
    'text': core_dep,
    'proxy': local_dep,
    'replies': client_dep,
    'settings': client_dep,
    'wire': core_dep,
}

foreach name, uses : fuzz_targets
    if get_option('fuzz')
        executable(name, name + '.c', dependencies: uses, link_args: '-fsanitize=fuzzer')
    else
        executable(name, name + '.c', 'replay.c', dependencies: uses)
    endif
endforeach
