cli_sources += files(
    'background.c',
    'chosen.c',
    'conflicts.c',
    'kept.c',
    'lookout.c',
    'mount.c',
    'mounts.c',
    'reconcile.c',
    'status.c',
    'sync.c',
    'unmount.c',
)
