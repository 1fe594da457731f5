client_sources += files(
    'kind.c',
    'local_host.c',
    'report.c',
    'sandboxes.c',
)
