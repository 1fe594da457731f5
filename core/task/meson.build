core_sources += files(
    'interrupt.c',
    'io.c',
    'lock.c',
    'process.c',
    'signals.c',
    'stack.c',
    'task.c',
)
