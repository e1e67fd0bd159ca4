unit_dir = get_option('unit_dir')

foreach service : ['turnpike-dp.service', 'turnpiked.service']
  configure_file(
    input: service + '.in',
    output: service,
    configuration: installation,
    install_dir: unit_dir,
  )
endforeach
install_data(
  'turnpike.target',
  'turnpike-configured.path',
  'turnpike-configured.target',
  install_dir: unit_dir,
)

install_data('sysusers.conf', rename: 'turnpike.conf', install_dir: 'lib/sysusers.d')
install_data('tmpfiles.conf', rename: 'turnpike.conf', install_dir: 'lib/tmpfiles.d')
install_data(
  'logrotate.conf',
  rename: 'turnpike',
  install_dir: get_option('sysconfdir') / 'logrotate.d',
)
install_data(
  'completion.bash',
  rename: 'turnpike',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
