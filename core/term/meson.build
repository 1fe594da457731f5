core_sources += files(
    'console.c',
    'pacer.c',
    'protocol.c',
    'status.c',
    'sync_apply.c',
    'sync_send.c',
    'viewer.c',
)
