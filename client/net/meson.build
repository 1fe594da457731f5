client_sources += files(
    'http.c',
    'http_stream.c',
    'multi.c',
)
