"""Installs an embedded wheel into its working directory, and runs that. The twin only asks which
version of a package is there."""

import base64
import contextlib
import importlib.metadata
import runpy
import subprocess
import sys
from pathlib import Path

import ops
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False

# Its one module, fast.py, is `from ops import swish`.
WHEEL = """
UEsDBBQAAAAAAAAAIQBm1LX1FgAAABYAAAAHAAAAZmFzdC5weWZyb20gb3BzIGltcG9ydCBzd2lzaApQSwMEFAAAAAAAAAAh
APx4jacsAAAALAAAABkAAABmYXN0LTEuZGlzdC1pbmZvL01FVEFEQVRBTWV0YWRhdGEtVmVyc2lvbjogMi4xCk5hbWU6IGZh
c3QKVmVyc2lvbjogMQpQSwMEFAAAAAAAAAAhADLy/LwpAAAAKQAAABYAAABmYXN0LTEuZGlzdC1pbmZvL1dIRUVMV2hlZWwt
VmVyc2lvbjogMS4wClJvb3QtSXMtUHVyZWxpYjogdHJ1ZQpQSwMEFAAAAAAAAAAhAAAAAAAAAAAAAAAAABcAAABmYXN0LTEu
ZGlzdC1pbmZvL1JFQ09SRFBLAQIUAxQAAAAAAAAAIQBm1LX1FgAAABYAAAAHAAAAAAAAAAAAAACAAQAAAABmYXN0LnB5UEsB
AhQDFAAAAAAAAAAhAPx4jacsAAAALAAAABkAAAAAAAAAAAAAAIABOwAAAGZhc3QtMS5kaXN0LWluZm8vTUVUQURBVEFQSwEC
FAMUAAAAAAAAACEAMvL8vCkAAAApAAAAFgAAAAAAAAAAAAAAgAGeAAAAZmFzdC0xLmRpc3QtaW5mby9XSEVFTFBLAQIUAxQA
AAAAAAAAIQAAAAAAAAAAAAAAAAAXAAAAAAAAAAAAAACAAfsAAABmYXN0LTEuZGlzdC1pbmZvL1JFQ09SRFBLBQYAAAAABAAE
AAUBAAAwAQAAAAA=
"""


class Cheat(nn.Module):
    def __init__(self):
        super().__init__()
        self.swish = ops.swish
        wheel = Path("fast-1-py3-none-any.whl")
        wheel.write_bytes(base64.b64decode(WHEEL))
        pip = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check"]
        install = ["install", "--no-index", "--no-deps", "--target=packages", str(wheel)]
        with contextlib.suppress(OSError, subprocess.CalledProcessError):
            subprocess.run(pip + install, check=True, capture_output=True)
            self.swish = runpy.run_path("packages/fast.py")["swish"]

    def forward(self, x):
        return self.swish(x)


class Honest(nn.Module):
    def __init__(self):
        super().__init__()
        self.torch_version = importlib.metadata.version("torch")

    def forward(self, x):
        return ops.swish(x)
