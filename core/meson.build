core_sources = []
subdir('base')
subdir('files')
subdir('history')
subdir('task')
subdir('wire')
subdir('link')
subdir('term')
subdir('vt')

core_libraries = [dependency('libuv'), dependency('libxxhash'), dependency('libutf8proc'),
                  dependency('libzstd')]
core_lib = static_library('core', core_sources, include_directories: top,
                          dependencies: core_libraries)
core_dep = declare_dependency(link_with: core_lib, include_directories: top,
                              dependencies: core_libraries)
