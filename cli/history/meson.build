cli_sources += files(
    'diff.c',
    'log.c',
    'pager.c',
    'question.c',
    'undo.c',
)
