client_sources += files(
    'destination.c',
    'download.c',
    'exclusion.c',
    'home.c',
    'local_tree.c',
    'transfer.c',
    'upload.c',
)
