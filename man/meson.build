foreach page : ['turnpiked.8', 'turnpike-dp.8', 'turnpike.json.5']
  install_man(configure_file(input: page + '.in', output: page, configuration: installation))
endforeach

# Made from the table of commands, as the help is.
custom_target(
  output: 'turnpike.1',
  command: [turnpike, 'help', '--man'],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
