#!/usr/bin/env bash
# Sets up, then runs every linter, the slowest last. Arguments are regular
# expressions that choose clang-tidy's libraries.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
utils/setup.sh

# The tools come from the LLVM that the build uses.
llvm=$(sed -n 's/^LLVM_DIR:[A-Z]*=//p' build/CMakeCache.txt)
llvm=$(readlink -f "$llvm")/../../../bin
mapfile -d '' cpp < <(git ls-files -z '*.cpp' '*.h' '*.cu' '*.cuh')
mapfile -d '' scripts < <(git ls-files -z '*.sh' .ci/run)
if ((${#cpp[@]} == 0)); then
  echo "lint: error: git lists no sources in $PWD" >&2
  exit 1
fi

failed=()
lint() {
  echo "lint: $1"
  "${@:2}" || failed+=("$1")
}

lint clang-format "$llvm/clang-format" --dry-run -Werror "${cpp[@]}"
lint ruff-check .venv/bin/ruff check .
lint ruff-format .venv/bin/ruff format --check .
lint shellcheck shellcheck "${scripts[@]}"
# mypy uses one core, so it runs beside clang-tidy.
mypy_log=$(mktemp)
trap 'rm -f "$mypy_log"' EXIT
.venv/bin/mypy >"$mypy_log" 2>&1 &
lint clang-tidy .venv/bin/python "$llvm/run-clang-tidy" -clang-tidy-binary "$llvm/clang-tidy" \
  -p build -j "$(nproc)" -quiet -warnings-as-errors '*' "$@"
lint mypy wait $!
cat "$mypy_log"

if ((${#failed[@]})); then
  echo "lint: error: findings from ${failed[*]}" >&2
  exit 1
fi
