#!/usr/bin/env bash
# Installs what is missing and builds build/bin/kassay. See docs/installing.md.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

base_packages=(g++ git cmake ninja-build python3-venv python3-dev libzstd-dev
  zlib1g-dev librange-v3-dev libz3-dev libgmock-dev shellcheck)
llvm_packages=(clang-22 libclang-22-dev llvm-22-dev liblld-22-dev lld-22
  llvm-22-tools clang-format-22 clang-tidy-22 libclang-rt-22-dev libpolly-22-dev)
conda_packages=(clangdev=22.1 llvmdev=22.1 lld=22.1 clang-tools=22.1)
toolchain=$PWD/.toolchain
python=$PWD/.venv/bin/python
machine=$(uname -m)

say() { echo "setup: $*" >&2; }
die() {
  say "error: $*"
  exit 1
}

# Prints those of the Debian packages that are not installed.
missing() {
  local name
  for name; do
    dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null |
      grep -x installed >/dev/null || echo "$name"
  done
}

# Runs apt-get as root, with fresh lists. Fails if root is not to be had.
apt_get() {
  local run=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null || ! sudo true; then return 1; fi
    run=(sudo "${run[@]}")
  fi
  if [[ -z ${updated-} ]]; then
    # One broken source of the user's need not stop the rest.
    "${run[@]}" update || say "warning: apt-get update failed"
    updated=yes
  fi
  "${run[@]}" "$@"
}

install_packages() {
  local names
  mapfile -t names < <(missing "$@")
  ((${#names[@]})) || return 0
  say "installing ${names[*]}"
  apt_get install -y --no-install-recommends "${names[@]}" ||
    die "cannot install packages; as root, run: apt-get install ${names[*]}"
}

install_base() {
  # Clang takes the C++ library of the newest GCC, which may have come without it.
  local newest
  newest=$(find "/usr/lib/gcc/$machine-linux-gnu" -maxdepth 2 -name crtbegin.o \
    -printf '%h\n' 2>/dev/null | sort -V | tail -n 1) || true
  install_packages "${base_packages[@]}" ${newest:+"libstdc++-${newest##*/}-dev"}
}

# For the tests of the HTML pages, which are skipped without it. Ubuntu has only a snap.
install_browser() {
  command -v chromium >/dev/null || ! grep -qx ID=debian /etc/os-release ||
    apt_get install -y --no-install-recommends chromium ||
    say "warning: cannot install chromium, so the pages will not be tested"
}

# Sets `conda` to a program that installs from conda-forge.
find_conda() {
  conda=$(command -v micromamba || command -v mamba || command -v conda) && return
  conda=$toolchain/bin/micromamba
  export MAMBA_ROOT_PREFIX=$toolchain/mamba
  [[ ! -x $conda ]] || return 0
  install_packages curl ca-certificates bzip2
  say "downloading micromamba"
  local archive=$toolchain/micromamba.tar.bz2
  curl -fsSL --create-dirs -o "$archive" \
    "https://micro.mamba.pm/api/micromamba/linux-${machine/x86_64/64}/latest" ||
    die "cannot download micromamba; put micromamba, mamba or conda on PATH"
  tar -xjf "$archive" -C "$toolchain" bin/micromamba
  rm "$archive"
}

install_conda_llvm() {
  local stamp=$toolchain/llvm/.installed
  [[ $(cat "$stamp" 2>/dev/null) != "${conda_packages[*]}" ]] || return 0
  find_conda
  say "installing LLVM 22 from conda-forge into $toolchain"
  rm -rf "$toolchain/llvm"
  "$conda" create -y -q -p "$toolchain/llvm" --override-channels -c conda-forge \
    "${conda_packages[@]}" || die "$conda could not install ${conda_packages[*]}"
  echo "${conda_packages[*]}" >"$stamp"
}

# Sets `options` to what CMake must know of the compiler and of LLVM.
install_llvm() {
  local route=${KASSAY_LLVM-} bin=/usr/bin flags=
  if [[ -z $route ]]; then
    route=conda
    if [[ ! -f $toolchain/llvm/.installed ]] && { [[ -z $(missing "${llvm_packages[@]}") ]] ||
      apt_get install --simulate "${llvm_packages[@]}" >/dev/null 2>&1; }; then
      route=apt
    fi
  fi
  case $route in
  apt)
    install_packages "${llvm_packages[@]}"
    options=(-DLLVM_DIR=/usr/lib/llvm-22/lib/cmake/llvm)
    ;;
  conda)
    install_conda_llvm
    options=(-DLLVM_DIR="$toolchain/llvm/lib/cmake/llvm")
    bin=$toolchain/llvm/bin
    # The runtime shares a process with torch, so it must ask for no newer a C++
    # library than the machine's. This Clang would otherwise use conda-forge's.
    flags="--no-default-config --target=$machine-linux-gnu --sysroot=/ --gcc-toolchain=/usr"
    ;;
  *) die "KASSAY_LLVM is '$route'; it can be 'apt' or 'conda'" ;;
  esac
  options+=(-DCMAKE_C_COMPILER="$bin/clang-22" -DCMAKE_CXX_COMPILER="$bin/clang++-22"
    -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags")
}

is_cuda_13() {
  [[ -n $1 && -x $1/bin/nvcc && -f $1/include/crt/host_config.h ]] &&
    [[ -f $1/include/cupti_range_profiler.h || -d $1/extras/CUPTI/include ]] &&
    grep -qsE 'define CUDART_VERSION +13' "$1/include/cuda_runtime_api.h"
}

# Prints the machine's CUDA 13 toolkit, if it has one.
find_toolkit() {
  local nvcc root
  nvcc=$(readlink -f "$(command -v nvcc)") || true
  for root in "${CUDA_HOME-}" "${nvcc%/bin/nvcc}" /usr/local/cuda; do
    if is_cuda_13 "$root"; then
      echo "$root"
      return
    fi
  done
}

install_wheels() {
  local stamp=.venv/.installed
  [[ -x $python && $(cat "$stamp" 2>/dev/null) == "$(cat "$@")" ]] && return
  if ! "$python" -m pip --version >/dev/null 2>&1; then
    python3 -c 'import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 15))' ||
      die "torch needs Python 3.10 to 3.14, and python3 is $(python3 --version)"
    python3 -m venv --clear .venv || die "python3 could not make $PWD/.venv"
  fi
  say "installing $* into $PWD/.venv"
  "$python" -m pip install -q --no-compile "${@/#/--requirement=}" || die "pip could not install $*"
  # A sandbox cannot save bytecode, so what it imports is compiled now. That leaves out two thirds
  # of the source. As under pip, a file that is for another Python is no error.
  "$python" -m compileall -qq -x '/(litellm|openai|ray|tests|transformers/models)/' .venv/lib || true
  cat "$@" >"$stamp"
}

build() {
  local stamp=build/.configured
  options+=(-DKASSAY_PYTHON="$python")
  # A build without the stamp was configured by hand, and keeps its options.
  if [[ ! -f build/build.ninja || -f $stamp && $(<"$stamp") != "$cuda ${options[*]}" ]]; then
    rm -rf build/build.ninja build/CMakeCache.txt build/CMakeFiles
    CUDA_HOME=$cuda cmake -S . -B build -G Ninja "${options[@]}"
    echo "$cuda ${options[*]}" >"$stamp"
  fi
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

[[ $# == 0 || $* == --for-tests ]] || die "$0 takes only --for-tests; see docs/installing.md"
command -v dpkg-query >/dev/null ||
  die "this is not Debian or Ubuntu; docs/installing.md says how to build by hand"
[[ -w . ]] || die "$(id -un) may not write to $PWD"
[[ $PWD != *" "* ]] ||
  say "warning: torch's load_inline, kassay's fallback build, fails under a path with a space"
install_base
cuda=$(find_toolkit)
if [[ -n ${CUDA_HOME-} && $cuda != "$CUDA_HOME" ]]; then
  say "warning: CUDA_HOME ($CUDA_HOME) is not a whole CUDA 13 toolkit; unset it to run kassay"
fi
requirements=(utils/requirements.txt)
[[ -n $cuda ]] || requirements+=(utils/requirements-cuda.txt)

# pip uses one core, so all that does not need its wheels goes on beside it. Nothing passes through
# the pipe, whose two sides are interrupted and waited for together.
shopt -s lastpipe
install_wheels "${requirements[@]}" >&2 | {
  (($# == 0)) || install_browser
  install_llvm
  [[ -z $cuda ]] || build
}
if [[ -z $cuda ]]; then
  cuda=$("$python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')/nvidia/cu13
  build
fi
