client_sources += files(
    'attempt.c',
    'budget.c',
    'call.c',
    'inside.c',
    'ledger.c',
    'verdict.c',
)
