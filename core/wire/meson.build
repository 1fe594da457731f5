core_sources += files(
    'frame.c',
    'greeting.c',
    'pacer.c',
    'receive.c',
    'stream.c',
    'wire.c',
)
