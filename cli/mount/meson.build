cli_sources += files(
    'background.c',
    'conflicts.c',
    'kept.c',
    'lookout.c',
    'mount.c',
    'mounts.c',
    'status.c',
    'sync.c',
    'unmount.c',
)
