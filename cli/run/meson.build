cli_sources += files(
    'cp.c',
    'exec.c',
    'forward.c',
    'forwarders.c',
    'hold.c',
    'ports.c',
)
