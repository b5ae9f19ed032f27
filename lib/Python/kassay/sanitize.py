"""One call of a submission, in a process that compute-sanitizer has started."""

import ctypes
import json
import sys

from kassay import server


def main() -> None:
    """The arguments are the library that lib/Torch was built into, and a SanitizedCall as JSON."""
    server.load_runtime(sys.argv[1])
    import torch

    from kassay import models, trees

    job = json.loads(sys.argv[2])
    tightened = ctypes.CDLL(None).kassayTightenSandbox()
    if not tightened and not job["allow_unconfined"]:
        sys.exit("the submission cannot be confined")
    torch.backends.cudnn.enabled = job["uses_cudnn"]
    # The run that came before asked for its extensions in this order.
    replies = iter(job["replies"])

    def build(request: str) -> str:
        return request and json.dumps(
            next(replies, {"library": None, "errors": None, "with_lines": False})
        )

    problem = models.load(json.dumps(job["problem"]))
    model = problem.submission(json.dumps(job["how"]), json.dumps(job["submission"]), build)
    for case in job["cases"] or [0]:
        arguments = trees.join(*problem.draw(json.dumps(job["draw"] | {"case": case})))
        model(*(model.prepare(*arguments) if case else arguments))
    if problem.device.type == "cuda":
        torch.cuda.synchronize()
