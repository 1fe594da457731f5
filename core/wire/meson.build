core_sources += files(
    'bundle.c',
    'frame.c',
    'greeting.c',
    'pacer.c',
    'receive.c',
    'stream.c',
    'wire.c',
)
