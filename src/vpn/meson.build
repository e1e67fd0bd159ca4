# Only its own call makes a crypto device without asking for a second process's consent.
vdev_bus = meson.get_compiler('c').find_library('rte_bus_vdev')
vpn_needs = [net, vdev_bus]
vpn_sources = files(
  'crypto.c',
  'esp_open.c',
  'esp_seal.c',
  'keyring.c',
  'ledger.c',
  'sa.c',
  'terms.c',
)
vpn = declare_dependency(
  link_with: static_library('vpn', vpn_sources, dependencies: vpn_needs, kwargs: on_demand),
  dependencies: vpn_needs,
)
