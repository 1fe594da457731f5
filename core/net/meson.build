# A library of its own, since the static guest links none of this.
net_sources = files(
    'framing.c',
    'head.c',
    'pairing.c',
    'peer.c',
    'proxy.c',
    'proxy_variables.c',
    'reader.c',
    'resolve.c',
    'tls.c',
    'transport.c',
    'upgrade.c',
    'url.c',
    'websocket.c',
    'websocket_dial.c',
    'websocket_pipe.c',
    'websocket_server.c',
)

net_uses = [core_dep, dependency('libcurl', version: '>= 7.87'), dependency('libsodium'),
            dependency('nettle'), dependency('openssl', version: '>= 3.0'),
            cc.find_library('http_parser'), cc.find_library('wslay')]
net_lib = static_library('net', net_sources, dependencies: net_uses)
net_dep = declare_dependency(link_with: net_lib, dependencies: net_uses)
