client_sources = files(
    'client.c',
    'directory.c',
    'endpoints.c',
    'exec_stream.c',
    'facts.c',
    'forward.c',
    'gate.c',
    'hold.c',
    'json.c',
    'lifecycle.c',
    'news.c',
    'plan.c',
    'provider.c',
    'record.c',
    'registry.c',
    'sandbox.c',
    'secrets.c',
    'shared_job.c',
    'shell.c',
    'transition.c',
    'trust.c',
    'variables.c',
)
subdir('auth')
subdir('copy')
subdir('egress')
subdir('files')
subdir('link')
subdir('net')
subdir('providers')
subdir('run')
subdir('service')
subdir('settings')
subdir('terminals')

client_uses = [core_dep, net_dep, dependency('libcjson')]
client_lib = static_library('client', client_sources, dependencies: client_uses)
client_dep = declare_dependency(link_with: client_lib, dependencies: client_uses)
