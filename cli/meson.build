cli_sources = files(
    'commands.c',
    'context.c',
    'help.c',
    'invocation.c',
    'listing.c',
    'output.c',
    'progress.c',
    'scratch.c',
)
subdir('history')
subdir('mount')
subdir('run')
subdir('sandbox')
subdir('setup')
subdir('screen')
subdir('term')

cli_uses = [client_dep, fs_dep, mux_dep]
cli_lib = static_library('cli', cli_sources, dependencies: cli_uses)
cli_dep = declare_dependency(link_with: cli_lib, dependencies: cli_uses)
