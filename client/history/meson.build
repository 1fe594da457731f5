client_sources += files(
    'delta.c',
    'inquiry.c',
    'patch.c',
    'reply.c',
    'revert.c',
    'wording.c',
)
