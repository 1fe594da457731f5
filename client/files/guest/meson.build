client_sources += files(
    'apply.c',
    'backend.c',
    'events.c',
    'exchange.c',
    'list.c',
    'lock.c',
    'old_guest.c',
    'read.c',
    'upload.c',
)
