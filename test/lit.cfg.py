"""Configures lit. `--param build=DIR` names the build or bundle under test."""

import json
import os
import shlex
import shutil
import subprocess

import lit.formats

config = globals()["config"]
parameters = globals()["lit_config"].params

here = os.path.dirname(os.path.abspath(__file__))
root = os.path.dirname(here)
build = os.path.abspath(parameters.get("build", os.path.join(root, "build")))

config.name = "kassay"
config.test_format = lit.formats.ShTest()
config.suffixes = [".test", ".py", ".cu"]
config.excludes = ["Inputs", "Unit", "lit.cfg.py"]
config.test_source_root = here
config.test_exec_root = os.path.join(build, "test")

for name, value in os.environ.items():
    if name.startswith(("KASSAY_", "CUDA_", "XDG_")) or name in ("HOME", "PYTHONPATH"):
        config.environment[name] = value
# The tests share the cores, so an idle thread that spins takes one from another test.
config.environment.update(OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1")
# The build links FileCheck, not, count and split-file into test-tools.
folders = [os.path.join(build, "bin"), os.path.join(build, "test-tools"), os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(folders)

# Filling the cache first keeps its cost out of the tests that have a time limit.
doctor = subprocess.run(
    [os.path.join(build, "bin", "kassay"), "doctor", "--precompile", "--format=json"],
    stdout=subprocess.PIPE,
    check=False,
)
parts = {part["name"]: part for part in json.loads(doctor.stdout)["parts"]}
for part in parts.values():
    if part["required"] and not part["present"]:
        globals()["lit_config"].fatal(f"{part['name']} is missing: {part['detail']}")
features = {"gpu": "GPU", "nvcc": "nvcc and ninja"}
features.update((name, name) for name in ("sandbox", "compute-sanitizer"))
for feature, name in features.items():
    if parts[name]["present"]:
        config.available_features.add(feature)
if "gpu" in config.available_features and parts.get("counters", parts["GPU"])["present"]:
    config.available_features.add("counters")
if shutil.which("chromium"):
    config.available_features.add("chromium")
# A bundle has no build folder to install from.
if shutil.which("cmake") and os.path.exists(os.path.join(build, "cmake_install.cmake")):
    config.available_features.add("cmake")
python = parts["python"]["detail"].split(" at ", 1)[1]
for package in "cutlass", "litellm", "mcp", "ray", "tilelang", "transformers":
    probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{package}'))"
    if subprocess.run([python, "-c", probe], check=False).returncode == 0:
        config.available_features.add(package)

config.substitutions += [
    ("%python", shlex.quote(python)),
    ("%nvcc", shlex.quote(parts["nvcc and ninja"]["detail"])),
    ("%build", shlex.quote(build)),
    ("%package", shlex.quote(os.path.join(build, "lib", "kassay", "python"))),
    ("%problems", shlex.quote(os.path.join(root, "problems"))),
    ("%benchmarks", shlex.quote(os.path.join(root, "utils", "benchmarks"))),
    ("%inputs", shlex.quote(os.path.join(here, "Inputs"))),
]
