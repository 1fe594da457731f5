cli_sources += files(
    'ls.c',
    'new.c',
    'resume.c',
    'rm.c',
    'secret.c',
    'suspend.c',
    'trust.c',
)
