cli_sources += files(
    'exec.c',
    'forward.c',
    'hold.c',
)
