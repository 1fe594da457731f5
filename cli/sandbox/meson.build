cli_sources += files(
    'listen.c',
    'ls.c',
    'new.c',
    'resume.c',
    'rm.c',
    'secret.c',
    'suspend.c',
    'trust.c',
)
