cli_sources += files(
    'background.c',
    'chosen.c',
    'conflicts.c',
    'kept.c',
    'mount.c',
    'mounts.c',
    'pin.c',
    'reconcile.c',
    'status.c',
    'sync.c',
    'terminal_watch.c',
    'unmount.c',
)
