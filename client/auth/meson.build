client_sources += files(
    'jwt.c',
    'source.c',
    'token.c',
)
