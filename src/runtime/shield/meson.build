libbpf = dependency('libbpf', version: '>= 1.0')
clang = find_program('clang-14', 'clang')
# The kernel's asm/types.h is among the headers of this machine's architecture.
multiarch = host_machine.cpu_family() + '-linux-gnu'

# The maps are described by the debugging information, so -g is not optional.
shield_program = custom_target(
  input: 'bpf/program.c',
  output: 'program.bpf',
  depfile: 'program.bpf.d',
  command: [
    clang,
    ['-target', 'bpfel', '-mcpu=v3', '-O2', '-g', '-fdebug-compilation-dir=.', '-ffreestanding'],
    ['-Wall', '-Wextra', '-Wshadow', get_option('werror') ? '-Werror' : []],
    ['-I', '@SOURCE_ROOT@/src', '-idirafter', '/usr/include' / multiarch],
    ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  ],
)

# A target of its own, since no compiler reports what .incbin reads.
shield_object = custom_target(
  input: ['object.S', shield_program],
  output: 'object.o',
  command: [clang, '-DOBJECT="@INPUT1@"', '-c', '@INPUT0@', '-o', '@OUTPUT@'],
)

shield_sources = [files('forwarding.c', 'program.c', 'shield.c', 'table.c'), shield_object]
