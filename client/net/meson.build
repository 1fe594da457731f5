client_sources += files(
    'dialer.c',
    'http.c',
    'multi.c',
    'proxy.c',
    'resolve.c',
    'url.c',
    'websocket.c',
)
