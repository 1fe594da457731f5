client_sources += files(
    'bootstrap.c',
    'carrier.c',
    'dial.c',
    'forward.c',
    'guest_binary.c',
    'install.c',
    'keeper.c',
    'link.c',
    'listeners.c',
    'stream_dial.c',
    'stream_pipe.c',
    'watcher.c',
)
