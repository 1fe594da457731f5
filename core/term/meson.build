core_sources += files(
    'pacer.c',
    'protocol.c',
    'session.c',
    'status.c',
    'sync_apply.c',
    'sync_send.c',
    'viewer.c',
)
