client_sources += files(
    'attempt.c',
    'budget.c',
    'call.c',
    'entries.c',
    'frames.c',
    'inside.c',
    'ledger.c',
    'pages.c',
    'verdict.c',
)
