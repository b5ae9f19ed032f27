"""Holds what `check` derives for each line of a file against what Python and torch give."""

import json
import subprocess
import sys
from pathlib import Path

_HEAD = """
import math
import torch
import triton
from torch import nn
from torch.nn import functional as F

def assigned(table, key, value):
    table[key] = value
    return table

def get_inputs():
    return [torch.rand(4, 6, 8, 10)]

def get_init_inputs():
    return []
"""


def _questions(value):
    """Integers that describe it, as expressions in `y`."""
    if isinstance(value, int):
        return ["y"]
    asked = ["y.dim()", "y.element_size()", f"int(y.dtype == {value.dtype})"]
    for axis, size in enumerate(value.shape):
        asked += [f"y.size({axis})"] + [f"y.stride({axis})"] * (size > 1 and value.numel() > 0)
    return asked


def _derive(lines, questions):
    """Each line gets a kernel, whose arguments are the answers."""
    kernels = calls = ""
    for number, (line, asked) in enumerate(zip(lines, questions, strict=True)):
        parameters = ", ".join(f"a{place}" for place in range(len(asked)))
        kernels += f"@triton.jit\ndef probe{number}({parameters}):\n    return\n"
        calls += f"        y = {line}\n        probe{number}[(1,)]({', '.join(asked)})\n"
    model = "class Model(nn.Module):\n    def forward(self, x):\n"
    Path("probes.py").write_text(_HEAD + kernels + model + calls)
    command = "kassay check probes.py --problem probes.py --policy lint --checks=-* --format json"
    (result,) = json.loads(subprocess.check_output(command.split()))["results"]
    launches = {kernel["name"]: kernel["launches"] for kernel in result["kernels"]}
    return [launches[f"probe{number}"][0]["arguments"] for number in range(len(lines))]


def main():
    lines = Path(sys.argv[1]).read_text().splitlines()
    names = {}
    exec(_HEAD + "(x,) = get_inputs()", names)
    values = [eval(line, names) for line in lines]
    questions = [_questions(value) for value in values]
    known = 0
    for line, y, asked, answers in zip(
        lines, values, questions, _derive(lines, questions), strict=True
    ):
        known += any(answer["integer"] is not None for answer in answers)
        for question, answer in zip(asked, answers, strict=True):
            true = eval(question, names | {"y": y})
            if answer["integer"] not in (None, true):
                print(f"wrong: y = {line}: {question} is {true}, not {answer['integer']}")
    print(f"something is known of {known} of {len(lines)}")


main()
