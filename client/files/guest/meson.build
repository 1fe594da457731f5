client_sources += files(
    'apply.c',
    'backend.c',
    'events.c',
    'exchange.c',
    'list.c',
    'lock.c',
    'older.c',
    'read.c',
    'upload.c',
)
