gateway_sources = files(
    'canvas.c',
    'dial_out.c',
    'main.c',
    'serve.c',
)
