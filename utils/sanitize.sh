#!/usr/bin/env bash
# Builds with ASan and UBSan in build/sanitized, and tests or fuzzes that build.
#
#   utils/sanitize.sh [lit options]
#   utils/sanitize.sh --fuzz SECONDS [TARGET...]
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
utils/setup.sh

out=$PWD/build/sanitized
cached() { sed -n "s/^$1:[A-Z]*=//p" build/CMakeCache.txt; }
compiler=$(cached CMAKE_CXX_COMPILER)

# kassay passes few variables on, so a stand-in for Python loads the sanitizers
# for the runtime library. LLVM's own libraries are built without them, which
# rules out poisoning by its allocators, and lld sets a signal stack of its own.
# A player's crash is a verdict.
export ASAN_OPTIONS=detect_leaks=0:allow_user_poisoning=0:handle_segv=0:use_sigaltstack=0:allocator_may_return_null=1:quarantine_size_mb=32
mkdir -p "$out/venv/bin"
cp .venv/pyvenv.cfg "$out/venv"
ln -sfn "$PWD/.venv/lib" "$out/venv/lib"
# The loader is told, since nvcc would inherit LD_PRELOAD and crash.
python=$(readlink -f .venv/bin/python)
loader=$(ldd "$python" | awk '$1 ~ /\/ld-linux/ { print $1 }')
asan=$("$compiler" -print-file-name="libclang_rt.asan-$(uname -m).so")
cat >"$out/venv/bin/python3" <<END
#!/bin/bash
export ASAN_OPTIONS=$ASAN_OPTIONS
case "\$*" in *"kassay.server import"* | *"kassay.sanitize import"*)
  exec "$loader" --argv0 "\$0" --preload "$asan libstdc++.so.6" "$python" "\$@" ;;
esac
exec -a "\$0" "$python" "\$@"
END
chmod +x "$out/venv/bin/python3"

options=(-DKASSAY_SANITIZE=ON -DKASSAY_PYTHON="$out/venv/bin/python3")
for name in CMAKE_{C,CXX}_{COMPILER,FLAGS} LLVM_DIR KASSAY_CUDART_HEADERS; do
  options+=("-D$name=$(cached "$name")")
done
cmake -S . -B "$out" -G Ninja "${options[@]}" >/dev/null
cmake --build "$out" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"

if [[ ${1-} != --fuzz ]]; then
  # CUPTI opens its own libraries with RTLD_DEEPBIND, which ASan refuses.
  "$out/bin/kassay-unit-tests" --gtest_brief=1 --gtest_filter='-MetricPlanTest.*'
  exec .venv/bin/lit -sv --param "build=$out" test "$@"
fi
seconds=${2:?--fuzz takes the seconds for each target}
shift 2
# libFuzzer has the C++ library linked ahead of the sanitizers.
ASAN_OPTIONS+=:verify_asan_link_order=0:handle_segv=1
(($#)) || set -- literals text recovery messages settings results
for target; do
  "$out/bin/kassay-fuzz" "--$target" "$out/corpus/$target" -max_total_time="$seconds" \
    -max_len=65536 -timeout=60 -artifact_prefix="$out/$target-" -verbosity=0 -print_final_stats=1
done
