client_sources += files('script.c')
client_sources += custom_target(
    input: 'apply.sh', output: 'apply_script.h', capture: true,
    command: [find_program('../embed'), 'apply_script', '@INPUT@'])
