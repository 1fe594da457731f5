core_sources += files(
    'io.c',
    'lock.c',
    'process.c',
    'signals.c',
    'stack.c',
    'task.c',
)
