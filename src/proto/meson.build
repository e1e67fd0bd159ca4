proto_needs = [base, dpdk, pcap]
proto_sources = files(
  'build.c',
  'capture.c',
  'checksum.c',
  'discovery.c',
  'fragment.c',
  'frame.c',
  'icmp.c',
  'packet.c',
  'parse.c',
  'payload.c',
  'rewrite.c',
  'tcp_segment.c',
)
proto = declare_dependency(
  link_with: static_library('proto', proto_sources, dependencies: proto_needs, kwargs: on_demand),
  dependencies: proto_needs,
)
