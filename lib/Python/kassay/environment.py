"""Says where this Python keeps its files, without importing torch."""

import importlib.util
import json
import os
import sys
import sysconfig


def main() -> None:
    torch = importlib.util.find_spec("torch")
    places = {sys.prefix, sys.base_prefix, *sys.path}
    description = {
        "python": sys.executable,
        "python_version": "{}.{}.{}".format(*sys.version_info),
        "python_include": sysconfig.get_path("include", scheme="posix_prefix"),
        "python_paths": sorted(place for place in places if os.path.isabs(place)),
        "torch": os.path.dirname(torch.origin) if torch and torch.origin else "",
    }
    sys.stdout.write(json.dumps(description))
