client_sources += files(
    'declared.c',
    'judge.c',
    'parse.c',
    'policy.c',
)
