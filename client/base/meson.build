client_sources += files(
    'json.c',
    'variables.c',
)
