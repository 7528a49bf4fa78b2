"""Checks that each C file includes only from its own folder and from those that it builds on.

Takes paths from the repository's root, which is the working directory.
"""

import re
import sys
from pathlib import Path, PurePosixPath
from typing import Iterator

# Each folder builds on those before it, unless it is listed in _ONLY_FROM.
_LAYERS = ("base", "dataplane", "regionstore", "rpc", "control", "tools", "tests")
_ONLY_FROM = {
    "regionstore/": ("base/", "regionstore/"),  # The store is usable without a network.
    "rpc/client/": ("base/", "rpc/client/"),  # The client links without the store or the EAL.
}
_INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')


def _allowed_folders(path: str) -> tuple[str, ...]:
    for folder, allowed in _ONLY_FROM.items():
        if path.startswith(folder):
            return allowed
    return tuple(f"{layer}/" for layer in _LAYERS[:_LAYERS.index(path.split("/")[0]) + 1])


def violations(path: str, source: str) -> Iterator[str]:
    if path.split("/")[0] not in _LAYERS:
        yield f"{path}: it is in none of the folders {', '.join(_LAYERS)}"
        return
    allowed = _allowed_folders(path)
    for number, line in enumerate(source.splitlines(), start=1):
        if (include := _INCLUDE.match(line)) is None:
            continue
        bracket, header = include.groups()
        parts = PurePosixPath(header).parts
        is_ours = bracket == '"' or parts[0] in _LAYERS
        if ".." in parts or (is_ours and not header.startswith(allowed)):
            yield f"{path}:{number}: includes {header}, but may include only {', '.join(allowed)}"


def main(paths: list[str]) -> int:
    found = [violation for path in paths for violation in violations(path, Path(path).read_text())]
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
