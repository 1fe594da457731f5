cli_sources += files(
    'defaults.c',
    'provision.c',
    'repository.c',
)
cli_sources += custom_target(
    input: 'clone.sh', output: 'clone_script.h', capture: true,
    command: [find_program('../../../client/files/embed'), 'clone_script', '@INPUT@'])
