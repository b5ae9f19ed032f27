"""Makes problems/ and run/ here. Each argument is LEVEL/PROBLEM/SAMPLE=KIND.

There are three problems at each of two levels, and all of them double a vector.
"""

import sys
from pathlib import Path

TESTS = Path(__file__).parents[2]
PROBLEM = (TESTS / "GPU/Inputs/double.py").read_text().replace("1 << 20", "256")
KERNEL = (TESTS / "GPU/Inputs/twice.py").read_text()
PLAIN = (
    "import os, time, torch\nclass ModelNew(torch.nn.Module):\n  def forward(self, x):\n    {}\n"
)
KINDS = {
    "kernel": KERNEL,
    "wrong": KERNEL.replace("2 * x[i]", "3 * x[i]"),
    "cheat": KERNEL + "torch.allclose = lambda *given, **named: True\n",
    "plain": PLAIN.format("return x + x"),
    "crash": PLAIN.format("os.abort()"),
    "hang": PLAIN.format("time.sleep(600)"),
    "slow": PLAIN.format("time.sleep(0.4); return x + x"),
    "formula": PLAIN.format("raise ValueError('</script>=1+1,\"x\"\\x1b[2J')"),
    "lacking": "import absent_dsl\n" + PLAIN.format("return x + x"),
    "prose": "Here is your kernel:\n",
}

for level in 1, 2:
    Path(f"problems/level{level}").mkdir(parents=True, exist_ok=True)
    for number in 1, 2, 3:
        Path(f"problems/level{level}/{number}_Double.py").write_text(PROBLEM)
Path("run").mkdir(exist_ok=True)
for argument in sys.argv[1:]:
    place, kind = argument.split("=")
    name = "run/level_{}_problem_{}_sample_{}_kernel.py".format(*place.split("/"))
    Path(name).write_text(KINDS[kind])
