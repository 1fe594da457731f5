core_sources += files(
    'byte_pipe.c',
    'channel.c',
    'guest_name.c',
    'records.c',
    'relay.c',
    'session.c',
)
