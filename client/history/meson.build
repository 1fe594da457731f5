client_sources += files(
    'delta.c',
    'inquiry.c',
    'patch.c',
    'reply.c',
    'reversal.c',
    'texts.c',
    'wording.c',
)
