users_sources = files(
  'accounts.c',
  'book.c',
  'book_file.c',
  'checker.c',
  'doorman.c',
  'ldap.c',
  'listing.c',
  'log.c',
  'page.c',
  'portal.c',
  'radius.c',
  'sign_in_methods.c',
  'sign_ins.c',
  'tether.c',
  'throttle.c',
  'users.c',
)
users_needs = [
  dependency('ldap'),
  dependency('krb5', include_type: 'system'),
  meson.get_compiler('c').find_library('krad'),
]
