client_sources += files(
    'http.c',
    'multi.c',
)
