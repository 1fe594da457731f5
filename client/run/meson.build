client_sources += files(
    'filter.c',
    'on_link.c',
    'on_stream.c',
    'run.c',
    'script.c',
    'wrapper.c',
)
