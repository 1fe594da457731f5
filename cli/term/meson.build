cli_sources += files(
    'capture.c',
    'finder.c',
    'inbox.c',
    'kill.c',
    'list.c',
    'new.c',
    'send.c',
    'survey.c',
    'target.c',
    'term.c',
    'wait.c',
)
