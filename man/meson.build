foreach page : ['turnpiked.8', 'turnpike-dp.8', 'turnpike.json.5']
  install_man(configure_file(input: page + '.in', output: page, configuration: installation))
endforeach
