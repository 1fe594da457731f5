prefix = get_option('prefix')
data_dir = get_option('datadir')
paths = {'bindir': prefix / get_option('bindir'), 'helperdir': prefix / helper_dir}

foreach guest : get_option('other_guests')
    install_data(guest, install_dir: helper_dir, install_mode: 'rwxr-xr-x')
endforeach

zsh_dir = prefix == '/usr' ? 'vendor-completions' : 'site-functions'
install_data('completions/easel.bash', rename: 'easel',
             install_dir: data_dir / 'bash-completion/completions')
install_data('completions/easel.zsh', rename: '_easel', install_dir: data_dir / 'zsh' / zsh_dir)
install_data('completions/easel.fish', install_dir: data_dir / 'fish/vendor_completions.d')

# Under ~/.local, systemd looks in share/ only.
configure_file(input: 'easel-mount.service.in', output: '@BASENAME@', configuration: paths,
               install_dir: (prefix == '/usr' ? 'lib' : data_dir) / 'systemd/user')
configure_file(input: 'apparmor-profile.in', output: '@BASENAME@', configuration: paths,
               install_dir: data_dir / 'easel')

scdoc = find_program('scdoc', required: false)
if scdoc.found()
    foreach page : ['easel.1', 'easel-gateway.1', 'git-remote-easel.1', 'easel-config.5']
        custom_target(page, input: 'man' / page + '.scd', output: page, command: scdoc,
                      feed: true, capture: true, install: true,
                      install_dir: get_option('mandir') / 'man' + page.split('.')[1])
    endforeach
endif
