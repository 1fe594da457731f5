client_sources += files(
    'attempt.c',
    'budget.c',
    'call.c',
    'call_sandbox.c',
    'ledger.c',
    'verdict.c',
)
