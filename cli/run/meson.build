cli_sources += files(
    'cp.c',
    'exec.c',
    'forward.c',
    'hold.c',
)
