client_sources += files(
    'encoding.c',
    'forms.c',
    'ini.c',
    'keys.c',
    'settings.c',
)
