client_sources += files(
    'endpoints/apply.c',
    'endpoints/kept.c',
    'endpoints/plain.c',
    'endpoints/reading.c',
    'files.c',
)
client_sources += custom_target(
    input: 'endpoints/apply.sh', output: 'apply_script.h', capture: true,
    command: [find_program('embed'), 'apply_script', '@INPUT@'])
subdir('guest')
