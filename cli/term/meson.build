cli_sources += files(
    'capture.c',
    'finder.c',
    'inbox.c',
    'kill.c',
    'list.c',
    'new.c',
    'roster_set.c',
    'send.c',
    'target.c',
    'term.c',
    'wait.c',
)
