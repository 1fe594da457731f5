client_sources += files(
    'apply.c',
    'backend.c',
    'events.c',
    'exchange.c',
    'list.c',
    'read.c',
    'upload.c',
)
