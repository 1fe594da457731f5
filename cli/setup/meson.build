cli_sources += files(
    'checkup_machine.c',
    'checkup_providers.c',
    'complete.c',
    'doctor.c',
    'start.c',
)
