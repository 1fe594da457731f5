project('easel', 'c',
        version: '0.2.0',
        meson_version: '>= 1.0',
        default_options: ['c_std=c17', 'buildtype=debugoptimized', 'warning_level=2'])

cc = meson.get_compiler('c')
sanitized = get_option('b_sanitize') != 'none'
helper_dir = get_option('libexecdir') / 'easel'

add_project_arguments(
    '-D_GNU_SOURCE', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2',
    '-Wno-format-nonliteral', '-Wvla', '-fstack-protector-strong', '-fstack-clash-protection',
    '-ffunction-sections', '-fdata-sections',
    language: 'c')
add_project_link_arguments('-Wl,--gc-sections', language: 'c')
if get_option('fuzz')
    add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
elif sanitized and cc.get_id() == 'gcc'
    # The tests start some 15,000 of these programs, and each start costs a quarter less this way.
    add_project_link_arguments('-no-pie', '-static-libasan', '-static-libubsan', language: 'c')
endif

# Helpers are found relative to the easel program, so an installed tree can be moved.
libexec_from_bin = run_command(
    'realpath', '--canonicalize-missing', '--no-symlinks',
    '--relative-to', get_option('prefix') / get_option('bindir'), get_option('prefix') / helper_dir,
    check: true).stdout().strip()
build_config = configuration_data()
build_config.set_quoted('EASEL_VERSION', meson.project_version())
build_config.set_quoted('EASEL_LIBEXEC_FROM_BIN', libexec_from_bin)
configure_file(output: 'build_config.h', configuration: build_config)
top = include_directories('.')

# Each folder defines NAME_dep. The programs are declared here so that they lie side by side.
subdir('core')
subdir('guest')
executable('easel-guest-' + host_machine.cpu_family(), 'guest/main.c', dependencies: guest_dep,
           link_args: guest_link_args, install: true, install_dir: helper_dir)
if get_option('guest_only')
    subdir_done()
endif

subdir('core/net')
subdir('guest/gateway')
subdir('client')
subdir('mux')
subdir('fs')
subdir('cli')
subdir('local')

executable('easel', 'cli/main.c', dependencies: cli_dep, install: true)
configure_file(input: 'cli/git-remote-easel', output: '@PLAINNAME@', copy: true,
               install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
executable('easel-gateway', gateway_sources, link_with: guest_lib, dependencies: net_dep,
           install: true)
executable('easel-local', 'local/main.c', dependencies: local_dep,
           install: true, install_dir: helper_dir)

subdir('packaging')
subdir('tests/sim')
if get_option('tests')
    subdir('tests')
    # Here, since it looks for the guest beside itself.
    executable('files_driver', 'tests/support/files_driver.c', dependencies: client_dep)
endif
