client_sources += files(
    'on_link.c',
    'on_stream.c',
    'run.c',
    'wrapper.c',
)
