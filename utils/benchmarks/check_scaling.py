"""The CPU time of `kassay check` as a submission grows from the usual size to ten times that."""

import tempfile
from pathlib import Path

from corpus import KASSAY, cpu_seconds

_PROBLEMS = Path(__file__).resolve().parents[2] / "problems/softmax"


def _submission(copies: int) -> str:
    """The honest example's kernel and its wrapper, that many times over, all of them called."""
    head, cuda, _ = (_PROBLEMS / "honest.py").read_text().split('"""\n', 1)[1].split('"""')
    shared, one = cuda.split("__global__")
    names = [f"softmax{number}" for number in range(copies)]
    cuda = shared + "".join("__global__" + one.replace("softmax", name) for name in names)
    declarations = "".join(f"torch::Tensor {name}(torch::Tensor, double);" for name in names)
    calls = "".join(f"        x = extension.{name}(x, self.scale)\n" for name in names)
    return (
        f'{head}"""{cuda}"""\n'
        f"extension = load_inline('e', {declarations!r}, CUDA, functions={names})\n"
        "class ModelNew(nn.Module):\n"
        "    def __init__(self, scale):\n"
        "        super().__init__()\n"
        "        self.scale = scale\n"
        f"    def forward(self, x):\n{calls}        return x\n"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "grown.py"
        for copies in (5, 10, 20, 50):
            size = path.write_text(_submission(copies))
            command = (KASSAY, "check", path, f"--problem={_PROBLEMS / 'problem.py'}")
            print(f"{size:6} bytes  {min(cpu_seconds(command) for _ in range(3)):.2f} s")


if __name__ == "__main__":
    main()
