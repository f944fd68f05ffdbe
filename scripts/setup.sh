# shellcheck shell=bash
# Installing and building, for the other scripts to source. All of it prints to standard error, which
# leaves standard output to the program that they go on to run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}
# The variable, unlike -G, gives way to the generator of a folder that is already configured.
choose_generator() { if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi; }
choose_generator

libraries=(
  libboost-dev libboost-graph-dev libcli11-dev libfmt-dev libhdf5-dev libhwy-dev libspdlog-dev
  libtomlplusplus-dev nlohmann-json3-dev zlib1g-dev
)

# An environment made from environment.yml has all that is needed, so only the checks install more beside it.
in_conda() { [[ -n ${CONDA_PREFIX:-} && -d $CONDA_PREFIX/include/toml++ ]]; }

# Before anything is installed. Debian's own compiler and CMake are too old, so neither is among the packages.
# cmake/compiler.cmake checks the compiler's version.
require_tools() {
  local version
  version=$(cmake --version 2>/dev/null | sed -n '1s/.* //p') || true
  if ! command -v "${CXX:-c++}" >/dev/null || ! printf '4.4\n%s\n' "$version" | sort -C -V; then
    echo "ramulus needs GCC 16 and CMake 4.4 on the PATH: get both with \`conda env create -f environment.yml\`."
    exit 1
  fi
} >&2
require_tools

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# install_packages [EXTRA]...: what the build needs, and some more Debian packages.
# Where it cannot install, it lists them and goes on: they may be there under other names.
install_packages() {
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if in_conda; then return; fi
  for package in ninja-build "${libraries[@]}" "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install your system's versions of: ${missing[*]}"
  elif ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "There is no sudo here. If the build fails, run as root: apt-get install ${missing[*]}"
  else
    echo "Installing ${missing[*]}"
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    # One unreachable source fails the update, though the others may have all that we need.
    "${apt[@]}" update || true
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
    choose_generator
  fi
} >&2

# install_python NAME [VENV]: adds the packages of scripts/requirements/NAME.txt to build/VENV, by default
# build/venv-NAME.
install_python() {
  local wanted=$root/scripts/requirements/$1.txt venv=$root/build/${2:-venv-$1}
  # The copy is made last, so an interrupted installation starts again.
  if cmp -s "$wanted" "$venv/$1.txt" && [[ -x $venv/bin/python ]]; then return; fi
  if in_conda; then
    python3 -m venv --system-site-packages "$venv"
    [[ $1 != package ]] || return 0
  fi
  echo "Installing Python packages into $venv"
  [[ -x $venv/bin/python && -x $venv/bin/pip ]] || python3 -m venv --clear "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile --requirement "$wanted"
  cp "$wanted" "$venv/$1.txt"
} >&2

# configure PRESET [CMAKE OPTION]...
configure() (
  cd "$root" || exit
  cmake --log-level=WARNING --preset "$@"
) >&2

# configure_clang PRESET [CMAKE OPTION]...: with the standard library of the GCC on the PATH, where Clang and its
# tools would take the system's.
configure_clang() {
  configure "$@" -DCMAKE_CXX_FLAGS="--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")"
}

# build PRESET [--target NAME]
build() (
  cd "$root" || exit
  cmake --build --preset "$@"
) >&2

# configure_with_python [CMAKE OPTION]...: the release build with the Python package, which
# build/venv/bin/python can import once it is built.
# shellcheck disable=SC2120 # Other scripts pass options.
configure_with_python() {
  local python=$root/build/venv/bin/python
  install_packages python3-dev python3-venv
  install_python package venv
  echo "$root/build/python" >"$("$python" -c 'import site; print(site.getsitepackages()[0])')/ramulus.pth"
  configure release -DRAMULUS_PYTHON=ON -DPython3_EXECUTABLE="$python" "$@"
}

# Installs and builds all that build/ramulus needs, for figures and NWB too.
build_with_python() {
  configure_with_python
  build release --target ramulus ramulus_python
}
