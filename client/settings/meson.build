client_sources += files(
    'aca.c',
    'encoding.c',
    'ini.c',
    'keys.c',
    'settings.c',
)
