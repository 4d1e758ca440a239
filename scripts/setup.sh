# Shared by the scripts in this folder: installs what is missing, and builds.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
python=$build/venv/bin/python
jobs=$(nproc)

source "$root/scripts/conda.sh"

can_use_apt() {
  command -v apt-get >/dev/null || return
  ((EUID == 0)) || sudo -n true 2>/dev/null ||
    { command -v sudo >/dev/null && id -Gn | grep -qwE 'sudo|wheel|admin'; }
}

# Where packages come from: "system" or "conda". A build folder keeps its first choice.
if [[ -n ${BEAMCL_SETUP:-} ]]; then
  setup=$BEAMCL_SETUP
elif [[ -d $build/conda ]]; then
  setup=conda
elif [[ -e $build/CMakeCache.txt || -z $conda_tool ]] || can_use_apt; then
  setup=system
else
  setup=conda
fi
if [[ $setup != system && $setup != conda ]]; then
  echo "BEAMCL_SETUP: found \"$setup\"; expected system or conda" >&2
  exit 2
fi

# It holds all that any script needs, but for BART and Oclgrind, whose tests are then skipped.
set_up_conda() {
  local folder=$root/build/conda
  make_conda_folder "$folder" "${conda_libraries[@]}" git gtest gmock ocl-icd-system openmpi pocl-cpu
  use_conda_folder "$folder"
  fetch_vkfft python3 "$folder/include/vkFFT" || echo "Building without VkFFT" >&2
  mkdir -p "$build/lib"
  ln -sfn "$folder"/lib/python3.11/site-packages/hdf5plugin/plugins "$build/lib/hdf5-filters"
}

# By their names in Debian and Ubuntu.
install_packages() {
  if [[ $setup == conda ]]; then
    set_up_conda
    return
  elif ! command -v apt-get >/dev/null; then
    echo "There is no apt and no conda here. If a step fails, install micromamba, or your" \
      "system's equivalents of: $*" >&2
    return
  fi
  local missing=() package sudo=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# The Python tools live in build/venv.
install_python_packages() {
  local wanted=$root/scripts/requirements.txt installed=$build/venv/requirements.txt
  cmp -s "$wanted" "$installed" && return
  install_packages python3 python3-venv
  echo "Installing into $build/venv: $(grep -v '^#' "$wanted" | xargs)" >&2
  python3 -m venv "$build/venv"
  "$python" -m pip install --quiet --disable-pip-version-check -r "$wanted" >&2
  cp "$wanted" "$installed"
}

libraries=(
  ocl-icd-opencl-dev libvkfft-dev libclfft-dev libhdf5-dev liblzf-dev libpng-dev libfreetype-dev
  fonts-dejavu-core libcli11-dev libfmt-dev nlohmann-json3-dev libtiff-dev liblz4-dev libzstd-dev
  zlib1g-dev libxrl-dev libtomlplusplus-dev libmd-dev libzip-dev libpugixml-dev libeigen3-dev
  cppzmq-dev libcbor-dev libcpp-httplib-dev pkgconf
)

# Arguments go to CMake.
build_beamcl() {
  local packages=(
    g++ make cmake "${libraries[@]}" hdf5-filter-plugin libgtest-dev libgmock-dev libopenmpi-dev
    openmpi-bin
  )
  compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null || packages+=(pocl-opencl-icd)
  install_packages "${packages[@]}"
  cmake -S "$root" -B "$build" -DCMAKE_BUILD_TYPE=Release "$@" >&2
  cmake --build "$build" --parallel "$jobs" ${targets:+--target $targets} >&2
}

# Also the Python package, which PYTHONPATH then finds in build/python.
build_with_python() {
  install_packages swig python3-dev libdlpack-dev
  install_python_packages
  build_beamcl -DBEAMCL_PYTHON=ON -DPython3_EXECUTABLE="$python" "$@"
  export PYTHONPATH=$build/python
}

build_programs() {
  targets="beamcl_program ptycho gfresnel" build_beamcl
}
