cli_sources += files(
    'background.c',
    'conflicts.c',
    'kept.c',
    'mount.c',
    'mounts.c',
    'status.c',
    'sync.c',
    'unmount.c',
)
