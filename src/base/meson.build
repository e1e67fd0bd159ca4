glib = dependency('glib-2.0', include_type: 'system')
base_library = static_library(
  'base',
  files(
    'address.c',
    'address_list.c',
    'calendar.c',
    'country.c',
    'changes.c',
    'domain_list.c',
    'error.c',
    'file_stamp.c',
    'heap.c',
    'launch.c',
    'log.c',
    'number.c',
    'range_map.c',
    'range_set.c',
    'rate.c',
    'sysfs_text.c',
    'text_file.c',
    'url.c',
  ),
  include_directories: includes,
  dependencies: glib,
)
base = declare_dependency(link_with: base_library, include_directories: includes, dependencies: glib)
