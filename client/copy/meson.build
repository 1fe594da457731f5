client_sources += files(
    'destination.c',
    'download.c',
    'landing.c',
    'transfer.c',
    'upload.c',
)
