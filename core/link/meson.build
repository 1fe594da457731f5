core_sources += files(
    'bridge.c',
    'byte_pipe.c',
    'channel.c',
    'guest_name.c',
    'ports.c',
    'program_pipe.c',
    'records.c',
    'relay.c',
    'session.c',
    'summons.c',
)
