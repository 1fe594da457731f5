client_sources += files(
    'endpoints/apply.c',
    'endpoints/kept.c',
    'endpoints/plain.c',
    'endpoints/reading.c',
    'files.c',
)
subdir('script')
subdir('guest')
