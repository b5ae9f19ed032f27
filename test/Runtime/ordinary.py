"""Problems and submissions in shapes that are ordinary, and not KernelBench's usual ones."""

# REQUIRES: sandbox
# RUN: env PYTHONPATH=%package %python %s

from typing import NamedTuple

import kassay

HEAD = "import numpy as np\nimport torch\nfrom torch import nn\n"
MODEL = """
class {name}(nn.Module):
    def __init__(self, given=None):
        super().__init__()
        {made}

    def forward(self, x):
        {result}
"""
INPUTS = """
def get_inputs():
    return [torch.rand(rows, columns) + 0.1]

def get_init_inputs():
    return [{given}]
"""
# Only a submission with a kernel is rehearsed at the declared sizes.
KERNEL = """
import triton
import triton.language as tl

@triton.jit
def touch(x):
    tl.store(x, tl.load(x))

def touched(x):
    touch[(1,)](x)
    return x
"""


class Case(NamedTuple):
    result: str
    made: str = "self.given = given"
    given: str = ""
    sizes: str = "16, 64"
    #: What the submission has instead, or besides.
    own_result: str = ""
    own_made: str = ""
    own_globals: str = ""
    verdict: str = "pass"
    policy: str = "lint"


MASKED = "return (x * {}).masked_fill(x < x.topk(4).values[:, -1:], -1e9)"
CASES = {
    "characters that end no line": Case(
        "return torch.cat([2 * x.view(-1)[:1], x.view(-1)[1:]]).view_as(x)",
        own_result="return touched(x.clone())",
        own_globals=KERNEL.replace(
            "tl.store(x, tl.load(x))",
            "first = tl.load(x)  # \f and \u2028 are blanks\n    tl.store(x, 2 * first)",
        ),
    ),
    "a mask excuses no error": Case(
        MASKED.format(2), own_result=MASKED.format(3), verdict="incorrect"
    ),
    "a mask is no error": Case(MASKED.format(2)),
    "NumPy is seeded": Case("return x * self.given", given="np.random.uniform(1, 2)"),
    "a layer is given": Case("return self.given(x)", given="nn.Linear(64, 8)"),
    "a function is given": Case("return self.given(x)", given="lambda x: x + 1"),
    "ones in a buffer": Case(
        "return x * self.scale",
        made="self.scale = nn.Parameter(torch.ones(64))",
        own_made="self.register_buffer('scale', torch.ones(64))",
        own_result="return scaled(x, self.scale)",
        own_globals="""
import triton
import triton.language as tl

@triton.jit
def multiply(x, by, y, columns: tl.constexpr):
    row, at = tl.program_id(0) * columns, tl.arange(0, 64)
    product = tl.load(x + row + at, at < columns) * tl.load(by + at, at < columns)
    tl.store(y + row + at, product, at < columns)

def scaled(x, by):
    y = torch.empty_like(x)
    multiply[(len(x),)](x, by, y, x.shape[1])
    return y
""",
        policy="kernelbench",
    ),
    "statistics that training leaves alone": Case(
        "return self.norm.eval()(x)",
        made="self.norm = nn.BatchNorm1d(64)",
        own_made="self.g = nn.Parameter(torch.ones(64)); self.b = nn.Parameter(torch.zeros(64))",
        own_result="return x * (1 + 1e-5) ** -0.5 * self.g + self.b",
    ),
    "state that a negative input spoils": Case(
        "self.mean.data.lerp_(x.log().mean(0), 0.1); return x - self.mean",
        made="self.register_buffer('mean', torch.zeros(64))",
    ),
    "sizes from tolist": Case(
        "return x + 1",
        sizes="65536, 4096",
        own_result="return touched(torch.cat(x.split((x[:, :1] < 1e30).sum(0).tolist())) + 1)",
        own_globals=KERNEL,
    ),
    "a global of the same name": Case(
        "return x + 1",
        sizes="2097152, 128",
        own_result="return touched(x + 1)",
        own_globals=KERNEL + "columns = 256",
    ),
    "packed sequences": Case(
        "return x[:, None] + 1",
        own_result="packed = nn.utils.rnn.pack_padded_sequence(x[:, None] + 1, [len(x)]); "
        "return touched(nn.utils.rnn.pad_packed_sequence(packed)[0])",
        own_globals=KERNEL,
    ),
    "vmap is not emulated": Case(
        "return (x * x).sum(1)",
        own_result="return touched(torch.vmap(torch.dot)(x, x))",
        own_globals=KERNEL,
        verdict="inconclusive",
    ),
}

with kassay.Pool("cpu", timing=False, trials=1, cpu_budget=0.02) as pool:
    for title, case in CASES.items():
        problem = f"{HEAD}rows, columns = {case.sizes}\n" + INPUTS.format(given=case.given)
        problem += MODEL.format(name="Model", made=case.made, result=case.result)
        submission = HEAD + case.own_globals
        submission += MODEL.format(
            name="ModelNew", made=case.own_made or case.made, result=case.own_result or case.result
        )
        judged = pool.evaluate(
            kassay.Source(submission), kassay.Source(problem), policy=case.policy
        )
        assert judged.verdict == case.verdict, (title, judged.verdict, judged.reason)
