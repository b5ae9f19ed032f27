#!/usr/bin/env python3
"""Writes the source, the page and the test of a new check.

CMake finds every source in a family's folder, so no list has to be edited.
"""

import argparse
import re
import sys
from pathlib import Path
from string import Template

FAMILIES = ("cheat", "launch", "memory", "perf", "policy", "portability", "sync")

SOURCE = """\
// docs/checks/$name.md

#include "kassay/Checks/Check.h"

namespace kassay {

static void check$camel(const Subject &Input, Reporter &Out) {
  // TODO: Query the trace and the kernels' summaries, and never a name.
  for (const Kernel &Defined : Input.Kernels)
    if (Defined.Name == "suspect")
      Out.report(Severity::Warning, Input.Sources.resolve(Defined.Where),
                 format("kernel '{0}' is an example", Defined.Name));
}

static const CheckRegistration X("$name", check$camel);

} // namespace kassay
"""

PAGE = """\
# $name

TODO: Say what it finds in one sentence, which `--list-checks` prints.

```cpp
__global__ void suspect(float* y) {}
```

TODO: Say when it is an error and when a warning, what it leaves alone, and what to do.
"""

# The policy is named because an ordinary CUDA file is linted, without cheat- and policy- checks.
TEST = """\
RUN: split-file --leading-lines %s %t && cd %t
RUN: %exits 0 kassay check --policy kernelbench --checks '-*,$name' found.cu quiet.cu \\
RUN:   | %verify %s

#--- found.cu
__global__ void suspect(float* y) {}
// CHECK: found.cu:[[@LINE-1]]:17: warning: kernel 'suspect' is an example [$name]

#--- quiet.cu
__global__ void honest(float* y) {}
// CHECK: quiet.cu: analyzed, 1 kernel, 0 errors, 0 warnings
"""


def check_name(text: str) -> str:
    if not re.fullmatch(rf"({'|'.join(FAMILIES)})-[a-z][a-z0-9]*(-[a-z0-9]+)*", text):
        raise argparse.ArgumentTypeError(
            f"'{text}' is not FAMILY-NAME in lower case; the families are {', '.join(FAMILIES)}"
        )
    return text


def scaffold(name: str) -> dict[Path, str]:
    """The new files, relative to the top of the tree."""
    family, _, rest = name.partition("-")
    camel = "".join(word.capitalize() for word in rest.split("-"))
    templates = {
        Path("lib/Checks", family.capitalize(), f"{camel}.cpp"): SOURCE,
        Path("docs/checks", f"{name}.md"): PAGE,
        Path("test/Checks", family.capitalize(), f"{rest}.test"): TEST,
    }
    return {
        path: Template(text).substitute(name=name, camel=camel) for path, text in templates.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", type=check_name, metavar="FAMILY-NAME", help="such as sync-race")
    parser.add_argument(
        "--root", type=Path, default=Path(__file__).resolve().parents[1], help="the source tree"
    )
    arguments = parser.parse_args()
    root: Path = arguments.root
    if not (root / "lib/Checks").is_dir():
        parser.error(f"{root} has no lib/Checks")

    files = scaffold(arguments.name)
    if taken := [str(path) for path in files if (root / path).exists()]:
        sys.exit(f"add_check.py: error: wrote nothing, since these exist: {', '.join(taken)}")
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
        print(f"wrote {path}")
    print(f"build and test it with: utils/test.sh --filter {list(files)[-1].name}")


if __name__ == "__main__":
    main()
