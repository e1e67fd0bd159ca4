# SPDX-License-Identifier: GPL-2.0-or-later
# Debian ships no headers of strongSwan's, so tools/setup.sh unpacks them from its source package.
strongswan = get_option('strongswan_source') / 'src'
if not import('fs').is_file(strongswan / 'libcharon/daemon.h') or get_option('fuzz')
  message('No headers in @0@, so tunnels will have no IKE'.format(strongswan))
  subdir_done()
endif

# It takes strongSwan's symbols from the charon that loads it, which has no sanitizer.
plugin_sources = files(
  'associations.c',
  'channel.c',
  'kernel.c',
  'listener.c',
  'plugin.c',
  'revocation_lists.c',
  'sessions.c',
  'shared_keys.c',
  'socket.c',
  'terms.c',
  'vici_service.c',
)
shared_module(
  'strongswan-turnpike',
  plugin_sources,
  c_args: [
    '-isystem' + strongswan / 'libstrongswan',
    '-isystem' + strongswan / 'libcharon',
    # What Debian's build has configured. The last two change the ABI.
    '-DCONFIG_H_INCLUDED',
    '-DHAVE_EXPLICIT_BZERO',
    '-DHAVE_SIGWAITINFO',
    '-DHAVE_STDBOOL_H',
    '-DME',
    '-Wno-unused-parameter', # The signatures are strongSwan's.
  ],
  include_directories: includes,
  implicit_include_directories: false,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: plugin_dir,
)
