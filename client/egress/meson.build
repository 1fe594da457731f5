client_sources += files(
    'parse.c',
    'variables.c',
)
