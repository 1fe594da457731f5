client_sources += files(
    'on_link.c',
    'on_stream.c',
    'run.c',
    'script.c',
    'wrapper.c',
)
