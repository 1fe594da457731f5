client_sources += files(
    'daemon_channel.c',
    'inputs.c',
    'persistent.c',
    'recall.c',
    'roster.c',
    'scrollback.c',
    'setting.c',
    'temporary.c',
    'terminal.c',
)
