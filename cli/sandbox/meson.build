cli_sources += files(
    'egress.c',
    'fork.c',
    'image.c',
    'listen.c',
    'ls.c',
    'new.c',
    'resume.c',
    'rm.c',
    'secret.c',
    'suspend.c',
    'trust.c',
)
subdir('provision')
