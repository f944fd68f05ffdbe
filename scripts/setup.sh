# shellcheck shell=bash
# Installing and building, for the other scripts to source. All of it prints to standard error, which
# leaves standard output to the program that they go on to run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)

build_packages=(
  g++ make cmake ninja-build
  libboost-dev libboost-graph-dev libcli11-dev libcsv-dev libfmt-dev libhdf5-dev libhwy-dev
  librandom123-dev libspdlog-dev libtomlplusplus-dev nlohmann-json3-dev zlib1g-dev
)

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# install_packages [EXTRA]...: what the build needs, and some more Debian packages.
# Where it cannot install, it lists them and goes on: they may be there under other names.
install_packages() {
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  for package in "${build_packages[@]}" "$@"; do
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
  fi
} >&2

# install_python NAME: the packages of scripts/requirements/NAME.txt, in build/venv-NAME.
install_python() {
  local wanted=$root/scripts/requirements/$1.txt venv=$root/build/venv-$1
  # The copy is made last, so an interrupted installation starts again.
  if cmp -s "$wanted" "$venv/installed.txt" && [[ -x $venv/bin/python ]]; then return; fi
  echo "Installing Python packages into $venv"
  python3 -m venv --clear "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$wanted"
  cp "$wanted" "$venv/installed.txt"
} >&2

# configure PRESET [CMAKE OPTION]...
configure() (
  # The variable, unlike -G, gives way to the generator of a folder that is already configured.
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  cd "$root" || exit
  cmake --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" --preset "$@"
) >&2

# build PRESET [--target NAME]
build() (
  cd "$root" || exit
  cmake --build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}" --preset "$@"
) >&2
