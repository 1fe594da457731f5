core_sources += files(
    'revision.c',
    'timeline.c',
)
