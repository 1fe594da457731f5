client_sources += files(
    'json.c',
    'texts.c',
    'variables.c',
)
