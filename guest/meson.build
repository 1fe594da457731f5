guest_sources = files(
    'exec/exec.c',
    'exec/request.c',
    'folders.c',
    'forward.c',
    'history_ipc/attribution.c',
    'history_ipc/ipc.c',
    'install.c',
    'link/demux.c',
    'link/front.c',
    'link/handover.c',
    'link/holder.c',
    'link/start_marker.c',
    'listeners.c',
    'opener.c',
    'processes.c',
    'services.c',
    'terminals/connection.c',
    'terminals/daemon.c',
    'terminals/foreground.c',
    'terminals/hosted.c',
    'terminals/lookup.c',
    'terminals/old_daemon.c',
    'terminals/program.c',
    'terminals/service.c',
    'terminals/turns.c',
    'uploads.c',
    'watch/activity.c',
    'watch/watch.c',
    'work.c',
)
subdir('files')
subdir('history')

# The guest needs nothing from a sandbox's image, except under the sanitizers, which cannot be static.
is_static = get_option('static_guest') and not sanitized
guest_libraries = [
    is_static ? dependency('libuv-static', 'libuv', static: true) : dependency('libuv'),
    dependency('libxxhash', static: is_static),
    dependency('libutf8proc', static: is_static),
    dependency('libzstd', static: is_static),
]
if is_static and not cc.links('int main(void) { return 0; }', args: '-static',
                              dependencies: guest_libraries, name: 'a static guest')
    error('the guest needs static builds of the C library, libuv, xxHash, utf8proc and zstd. ' +
          'Install them, or see "Other ways to install" in README.md')
endif
guest_link_args = ['-Wl,--strip-debug']
if is_static
    guest_link_args = ['-static', '-s', '-Wl,--wrap=getpwuid_r',
                       '-Wl,-T,' + meson.current_source_dir() / 'static.ld']
endif
# Linking with core_lib itself would bring in its shared libraries.
guest_lib = static_library('guest', guest_sources, include_directories: top,
                           objects: core_lib.extract_all_objects(recursive: false),
                           dependencies: guest_libraries)
guest_dep = declare_dependency(link_with: guest_lib, include_directories: top,
                               dependencies: guest_libraries)
