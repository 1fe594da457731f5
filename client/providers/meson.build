client_sources += files(
    'bootstrap.c',
    'command.c',
    'kind.c',
    'listen.c',
    'listener.c',
    'local_host.c',
    'report.c',
    'sandboxes.c',
    'sessions.c',
    'single.c',
)
