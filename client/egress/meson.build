client_sources += files(
    'parse.c',
    'presets.c',
    'variables.c',
)
