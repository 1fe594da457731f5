core_sources += files(
    'bridge.c',
    'byte_pipe.c',
    'channel.c',
    'guest_name.c',
    'link_request.c',
    'ports.c',
    'program_pipe.c',
    'records.c',
    'relay.c',
    'session.c',
)
