quoted_dep = declare_dependency(sources: files('client/quoted.c'))

# A line for each program: its source without ".c", and what it links.
unit_tests = {
    'base/test_containers': core_dep,
    'base/test_files': core_dep,
    'base/test_text': core_dep,

    'guest/test_history': guest_dep,

    'local/test_egress': local_dep,

    'mux/test_decoder': mux_dep,
    'mux/test_format': mux_dep,
    'mux/test_handover': mux_dep,
    'mux/test_merge': mux_dep,
    'mux/test_tile': mux_dep,
    'mux/test_url_finder': mux_dep,

    'net/test_framing': net_dep,
    'net/test_websocket': net_dep,

    'task/test_task': core_dep,

    'client/test_delta': client_dep,
    'client/test_egress': [client_dep, quoted_dep],
    'client/test_filter': client_dep,
    'client/test_service': [client_dep, quoted_dep],
    'client/test_settings': client_dep,

    'fs/test_kept': fs_dep,
    'fs/test_locks': model_dep,
    'fs/test_merge': fs_dep,
    'fs/test_patch': fs_dep,
    'fs/test_store': fs_dep,
    'fs/test_tree': fs_dep,

    'term/test_console': core_dep,
    'term/test_detector': core_dep,
    'term/test_predictor': core_dep,
    'vt/test_emulator': core_dep,
    'vt/test_input': core_dep,

    'wire/test_wire': core_dep,
}

unit_dep = declare_dependency(sources: files('unit.c'), dependencies: dependency('cmocka'))
foreach name, uses : unit_tests
    executable(name.underscorify(), name + '.c', dependencies: [uses, unit_dep],
               c_args: '-Wno-unused-parameter')
endforeach

executable('dump_screen', 'vt/dump_screen.c', dependencies: core_dep)
