"""Writes results with made-up measurements, as NAME.json, for the rules and the reports to read.

None of these numbers is from a GPU. Each case is a healthy kernel of 1 ms with one thing changed.
"""

import json
import sys

ELAPSED = ".avg.pct_of_peak_sustained_elapsed"
METRICS = {
    "compute": "sm__throughput" + ELAPSED,
    "memory": "gpu__compute_memory_throughput" + ELAPSED,
    "dram": "gpu__dram_throughput" + ELAPSED,
    "l1": "l1tex__throughput" + ELAPSED,
    "issue": "sm__inst_executed" + ELAPSED,
    "tensor": "sm__pipe_tensor_cycles_active" + ELAPSED,
    "fp64": "sm__pipe_fp64_cycles_active" + ELAPSED,
    "occupancy": "sm__warps_active.avg.pct_of_peak_sustained_active",
    "cycles": "sm__cycles_elapsed.sum",
    "read": "dram__bytes_read.sum",
    "written": "dram__bytes_write.sum",
    "instructions": "smsp__inst_executed.sum",
    "lanes": "smsp__thread_inst_executed.sum",
    "shared_atomics": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum",
}
for op in "add", "mul", "fma":
    METRICS[f"f{op}"] = f"smsp__sass_thread_inst_executed_op_f{op}_pred_on.sum"
for op in "ld", "st":
    METRICS[f"{op}_sectors"] = f"l1tex__t_sectors_pipe_lsu_mem_global_op_{op}.sum"
    METRICS[f"{op}_used"] = f"smsp__sass_average_data_bytes_per_sector_mem_global_op_{op}.pct"
    METRICS[f"{op}_local"] = f"l1tex__t_sectors_pipe_lsu_mem_local_op_{op}.sum"
    METRICS[f"{op}_conflicts"] = f"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{op}.sum"
    METRICS[f"{op}_turns"] = f"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{op}.sum"
for op in "ld", "st", "red", "atom":
    METRICS[f"{op}_requests"] = f"l1tex__t_requests_pipe_lsu_mem_global_op_{op}.sum"
for op in "red", "atom":
    METRICS.update({f"{op}_{n}": f"lts__t_sectors_op_{op}.{n}" for n in ("sum", "max", "avg")})

HEALTHY = dict.fromkeys(METRICS, 0) | {
    "compute": 20, "memory": 88, "dram": 88, "issue": 20, "occupancy": 85, "cycles": 2e8,
    "read": 1e8, "written": 1e8, "instructions": 1e7, "lanes": 32e7, "ffma": 1e9,
    "ld_sectors": 4e6, "ld_requests": 1e6, "ld_used": 100,
    "st_sectors": 4e6, "st_requests": 1e6, "st_used": 100,
}  # fmt: skip
WAITING = {"compute": 4, "memory": 16, "dram": 16, "issue": 4}
PATH, NAME = "k.py", "void work<float>(float const*, float*)"
SOURCE = "".join(f"text of line {number}\n" for number in range(1, 41))


def at(line):
    return {"path": PATH, "line": line, "column": 1}


def kernel(blocks=10560, threads=256, registers=32, shared=0, launches=1, ms=1.0, **changes):
    return {
        "name": NAME, "owner": "submission", "launches": launches, "time_ms": ms,
        "launch": {"grid": {"x": blocks}, "block": {"x": threads}, "registers": registers,
                   "shared_bytes": shared},
        "metrics": {METRICS[key]: value for key, value in (HEALTHY | changes).items()},
    }  # fmt: skip


def line(number, samples=10, **counts):
    return at(number) | {"kernel": NAME, "samples": {"wait": samples}, "counts": counts}


def pattern(number, kind, **facts):
    return at(number) | {"kernel": "work<float>", "kind": kind, "array": "x", "lanes": 32} | facts


def model(kernels, **more):
    timeline, start = [], 0
    for each in kernels:
        for _ in range(each["launches"]):
            length = each["time_ms"] / each["launches"]
            timeline.append({key: each[key] for key in ("name", "owner", "launch")})
            timeline[-1] |= {"kind": "kernel", "start_ms": start, "time_ms": length, "stream": 7}
            start += length + 0.001
    energy = {"joules_per_call": 0.4, "watts": 400}
    return {"kernels": kernels, "timeline": timeline, "peak_memory_bytes": 10**8,
            "energy": energy} | more  # fmt: skip


def estimate(value):
    return {"value": value, "low": value * 0.99, "high": value * 1.01}


def result(*kernels, lines=(), patterns=(), ms=1.0, flops=0, library=None, **more):
    library = (library or kernel(ms=2.0)) | {"name": "at::native::theirs()", "owner": "aten"}
    return {
        "path": PATH, "findings": [], "verdict": "pass", "speedup": 2 / ms, "problem": "p.py",
        "kernels": [at(10) | {"name": "work<float>", "launches": [at(30)]}],
        "device": {"kind": "cuda", "name": "made-up GPU", "architecture": 90,
                   "l2_bytes": 5 * 10**7, "multiprocessors": 132,
                   "per_multiprocessor": {"threads": 2048, "registers": 65536,
                                          "shared_bytes": 233472, "reserved_shared_bytes": 1024}},
        "timing": {"speedup": estimate(2 / ms),
                   "submission": {"time_ms": estimate(ms), "kernel_time_ms": 1.0},
                   "reference": {"time_ms": estimate(2.0), "kernel_time_ms": 2.0}},
        "profile": {
            "submission": model(list(kernels), lines=list(lines)), "reference": model([library]),
            "ceilings": {"bytes_per_second": 3e12,
                         "flops_per_second": {"fp32": 6e13, "fp64": 3e13, "tf32": 4e14}},
            "floor": {"bytes": 1.5e8, "flops": flops, "format": "tf32"},
            "patterns": list(patterns), "sources": {PATH: SOURCE},
        } | more,
    }  # fmt: skip


def renamed(made, name, text):
    """With `text` wherever a submission has a say."""
    spelled = json.dumps(made)
    for old, new in ("work", name), ("text of line 12", text), ("k.py", name), ('"x",', None):
        spelled = spelled.replace(old, json.dumps(new)[1:-1] if new else json.dumps(name) + ",")
    return json.loads(spelled)


def cases():
    scattered = kernel(ld_sectors=32e6, ld_used=12.5)
    stride = pattern(12, "global", stride=4096, cost=32, ideal=4)
    sectors = [line(12, sectors=32e6, ideal_sectors=4e6), line(13, sectors=4e6, ideal_sectors=4e6)]
    yield "healthy", result(kernel(), lines=sectors[1:])
    yield "strided", (strided := result(scattered, lines=sectors, patterns=[stride]))
    yield "strided-no-lines", result(scattered, patterns=[stride])
    yield "strided-no-source", result(scattered)
    yield "broadcast", result(kernel(ld_sectors=1e6, ld_used=12.5))
    refused = {"counters": "they are for administrators", "lines": "they are for administrators"}
    bare = kernel(blocks=33) | {"metrics": {}}
    yield "uncounted", result(bare, patterns=[stride], library=bare, missing=refused)

    banked = kernel(ld_turns=128e6, ld_conflicts=124e6, st_turns=4e6)
    column = pattern(14, "shared", stride=128, cost=32, ideal=1)
    turns = [line(14, wavefronts=128e6, ideal_wavefronts=4e6)]
    yield "banks", result(banked, lines=turns, patterns=[column])
    yield "banks-no-lines", result(banked, patterns=[column])
    spilling = kernel(ld_local=4e6, st_local=4e6)
    yield (
        "spills",
        result(spilling, lines=[line(15, local_sectors=6e6), line(16, local_sectors=2e6)]),
    )
    yield "array", result(spilling, patterns=[pattern(15, "local", depends_on_data=True)])
    yield "occupancy", result(kernel(threads=64, shared=49152, occupancy=12, **WAITING))
    yield "registers", result(kernel(registers=255, occupancy=12, **WAITING))
    yield "busy-though-few", result(kernel(registers=255, occupancy=12))
    yield "uneven", result(kernel(occupancy=25, **WAITING))

    divided = kernel(lanes=16e7, compute=85, issue=85, memory=10, dram=10)
    sides = [line(n, instructions=5e6, lanes=8e7) for n in (18, 20)]
    branches = [pattern(n, "branch", lanes=16) for n in (11, 17, 25)]
    yield "divergence", result(divided, lines=sides, patterns=branches)
    yield "helpers", result(divided, lines=sides, patterns=branches[2:])
    one = pattern(21, "global", use="atomic", sharers=32, across_blocks=True, cost=1, ideal=1)
    hot = kernel(red_sum=3e5, red_max=3e5, red_avg=3e3, red_requests=1e6, **WAITING)
    yield "atomics", result(hot, patterns=[one])
    spread = kernel(red_sum=4e6, red_max=5e4, red_avg=5e4, red_requests=1e6)
    yield "atomics-spread", result(spread, patterns=[one | {"sharers": 1, "across_blocks": False}])
    yield "grid", result(kernel(blocks=4, occupancy=12, compute=1, memory=2, dram=2, issue=1))
    yield "launches", result(kernel(blocks=16, launches=256, ms=0.6, **WAITING), ms=1.6)
    yield "fp64", result(kernel(fp64=80), lines=[line(22, samples=90), line(23)])
    products = kernel(ffma=1e10, compute=70, memory=30, dram=5)
    yield "tensor", result(products, flops=2e10, library=kernel(tensor=70))
    yield "tensor-neither", result(products, flops=2e10)
    tiled = kernel(ffma=3e9, compute=45, issue=25, memory=60, l1=60, dram=3)
    yield "reuse", result(tiled, flops=6e9)
    indexed = kernel(instructions=1e9, lanes=32e9, compute=80, issue=80, memory=30, dram=1)
    counted = [line(16, instructions=7e8), line(17, instructions=3e8)]
    yield "overhead", result(indexed, lines=counted)
    yield "traffic", result(kernel(ms=0.6, read=6e8), kernel(ms=0.4, blocks=9999, read=3e8))
    copying = result(kernel(ms=0.7))
    copy = {"kind": "copy", "name": "copy to the host", "time_ms": 0.24, "bytes": 6 * 10**6}
    copying["profile"]["submission"]["timeline"].append(copy)
    yield "transfer", copying

    many = [kernel(blocks=4 + n, ms=0.1, ld_sectors=32e6, ld_used=12.5) for n in range(10)]
    state = {"throttled": ["power cap"], "clock_mhz": 1410, "max_clock_mhz": 1980}
    yield "crowded", result(*many, banked, spilling, divided, ms=4.0, lines=sectors + turns,
                            patterns=[stride, column], missing={"energy": "no NVML"},
                            conditions=state | {"other_processes": 2})  # fmt: skip
    timed = [
        {"number": n, "name": f"f(size={n})", "verdict": "pass", "ms": ms, "baseline_ms": base}
        | {"speedup": estimate(base / ms)}
        for n, ms, base in ((1, 0.1, 0.8), (2, 1.0, 2.0))
    ]
    operator = {"name": "mine::f", "baseline": "reference", "cases": timed, "headline_case": 2}
    yield "operator", (whole := result(kernel()) | {"speedup": 4, "operator": operator})
    yield "operator-unprofiled", whole | {"profile": None}
    attack = "</script><img src=x onerror=\"document.title='run'\"><!--\x1b[2J\u202e"
    yield "hostile", renamed(strided, "a\x1b]0;t\x07</script><b id=planted>", attack)


for name, made in cases():
    with open(f"{sys.argv[1]}/{name}.json", "w") as file:
        json.dump({"schema_version": 1, "results": [made]}, file)
