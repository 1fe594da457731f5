core_sources += files(
    'digest.c',
    'draft.c',
    'hashing.c',
    'messages.c',
)
