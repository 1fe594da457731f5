cli_sources += files(
    'cp.c',
    'exec.c',
    'forward.c',
    'forwarders.c',
    'git_remote.c',
    'hold.c',
    'interactive.c',
    'ports.c',
    'share_links.c',
)
