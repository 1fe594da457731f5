gateway_sources = files(
    'dial_out.c',
    'gateway.c',
    'main.c',
    'serve.c',
)
