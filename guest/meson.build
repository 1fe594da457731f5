guest_sources = files(
    'exec/exec.c',
    'exec/request.c',
    'folders.c',
    'forward.c',
    'install.c',
    'link/front.c',
    'link/handover.c',
    'link/holder.c',
    'listeners.c',
    'opener.c',
    'processes.c',
    'services.c',
    'terminals/connection.c',
    'terminals/daemon.c',
    'terminals/elder.c',
    'terminals/foreground.c',
    'terminals/hosted.c',
    'terminals/lookup.c',
    'terminals/program.c',
    'terminals/service.c',
    'uploads.c',
    'watch/activity.c',
    'watch/watch.c',
    'work.c',
)
subdir('files')

# The guest needs nothing from a sandbox's image, except under the sanitizers, which cannot be static.
guest_libraries = [
    dependency(sanitized ? 'libuv' : 'libuv-static', static: not sanitized),
    dependency('libxxhash', static: not sanitized),
    dependency('libutf8proc', static: not sanitized),
    dependency('libzstd', static: not sanitized),
]
guest_link_args = sanitized ? ['-Wl,--strip-debug'] : ['-static', '-s', '-Wl,--wrap=getpwuid_r']
# Linking with core_lib itself would bring in its shared libraries.
guest_lib = static_library('guest', guest_sources, include_directories: top,
                           objects: core_lib.extract_all_objects(recursive: false),
                           dependencies: guest_libraries)
guest_dep = declare_dependency(link_with: guest_lib, include_directories: top,
                               dependencies: guest_libraries)
