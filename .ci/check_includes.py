"""Checks that includes point one way, as docs/architecture.md describes, and that libraries stay in their folders."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

CORE = "base formats grids text model network eval round profile export plan methods compare jobs"

# A folder may include from itself and from those before it. The two programs are siblings.
LAYERS = ["kernels/", *(f"core/{name}/" for name in CORE.split()), "app/"]

# Headers that only some folders may include.
CONFINED = {
    r"Q[A-Z]|Qt": ("app/studio/",),
    r"app/studio/": ("app/studio/",),
    r"app/cli/|CLI/": ("app/cli/",),
    r"iostream$|cstdio$": ("app/",),
    r"cuda|cublas|cusolver": ("kernels/cuda/",),
    r"kernels/(bodies|cpu|cuda)/": ("kernels/",),
    r"tests/": (),
}


def layer_of(path: str) -> int | None:
    return next((index for index, folder in enumerate(LAYERS) if path.startswith(folder)), None)


def faults(source: str, text: str) -> Iterator[str]:
    own_layer = layer_of(source)
    if own_layer is None:
        yield f"{source} is in a folder that LAYERS does not list"
        return
    for bracket, header in re.findall(r'^#include ([<"])(.+)[>"]', text, re.MULTILINE):
        layer = layer_of(header)
        if bracket == '"' and (layer is None or layer > own_layer):
            yield f"{source} includes {header}, which is not a path from the root to its own layer or a lower one"
        for pattern, folders in CONFINED.items():
            if re.match(pattern, header) and not source.startswith(folders):
                yield f"{source} includes {header}, which belongs in {' or '.join(folders) or 'tests/'}"


def main() -> int:
    root = Path(__file__).resolve().parents[1]
    paths = [path for top in ("kernels", "core", "app") for path in (root / top).rglob("*")]
    found = [
        fault
        for path in sorted(paths)
        if path.suffix in {".h", ".cpp", ".cu"}
        for fault in faults(str(path.relative_to(root)), path.read_text(encoding="utf-8"))
    ]
    sys.stderr.writelines(f"{fault}\n" for fault in found)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
