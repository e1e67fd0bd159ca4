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
    'url.c',
  ),
  include_directories: includes,
)
base = declare_dependency(link_with: base_library, include_directories: includes)
