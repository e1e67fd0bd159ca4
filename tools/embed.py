"""Prints C that holds the console's files, so that turnpiked always serves those of its version."""

import sys
from pathlib import Path


def main(paths: list[Path]) -> None:
    print('#include "control/console/files.h"')
    for index, path in enumerate(paths):
        numbers = ",".join(str(byte) for byte in path.read_bytes())
        print(f"static const unsigned char file_{index}[] = {{{numbers}}};")
    print("const struct tp_embedded_file tp_embedded_files[] = {")
    for index, path in enumerate(paths):
        print(f'{{"/{path.name}", file_{index}, sizeof(file_{index})}},')
    print("{0}};")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
