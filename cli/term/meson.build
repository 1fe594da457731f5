cli_sources += files(
    'capture.c',
    'finder.c',
    'kill.c',
    'list.c',
    'new.c',
    'send.c',
    'target.c',
    'term.c',
    'wait.c',
)
