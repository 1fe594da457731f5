client_sources += files(
    'attempt.c',
    'budget.c',
    'call.c',
    'call_sandbox.c',
    'ledger.c',
    'spare.c',
    'verdict.c',
)
