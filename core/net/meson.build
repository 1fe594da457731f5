# A library of its own, since the static guest links none of this.
net_sources = files(
    'hub.c',
    'pairing.c',
    'proxy.c',
    'proxy_variables.c',
    'resolve.c',
    'url.c',
    'websocket.c',
    'websocket_dial.c',
    'websocket_pipe.c',
    'websocket_reset.c',
    'websocket_server.c',
)

net_uses = [core_dep, dependency('libcurl', version: '>= 7.87'), dependency('libsodium'),
            dependency('libwebsockets')]
net_lib = static_library('net', net_sources, dependencies: net_uses)
net_dep = declare_dependency(link_with: net_lib, dependencies: net_uses)
