core_sources += files(
    'capture.c',
    'timeline.c',
)
