client_sources += files(
    'destination.c',
    'download.c',
    'exclusion.c',
    'home.c',
    'landing.c',
    'transfer.c',
    'upload.c',
)
