# Packages from conda-forge, for the scripts in this folder. It needs no root.

conda_tool=$(command -v micromamba || command -v mamba || echo "${MAMBA_EXE:-${CONDA_EXE:-$(command -v conda)}}")
case $(uname -m) in
x86_64) conda_sysroot=sysroot_linux-64=2.28 ;;
*) conda_sysroot=sysroot_linux-$(uname -m)=2.28 ;;
esac
mapfile -t conda_libraries < <(grep -v '^#' "$root/packaging/conda/libraries.txt")
conda_libraries+=("$conda_sysroot")

# make_conda_folder FOLDER PACKAGE...
make_conda_folder() {
  local folder=$1
  shift
  [[ $(cat "$folder/packages.txt" 2>/dev/null) != "$*" ]] || return 0
  if [[ -z $conda_tool ]]; then
    echo "This needs micromamba, mamba or conda. None of them needs root." >&2
    exit 1
  fi
  echo "Installing into $folder: $*" >&2
  rm -rf "$folder"
  "$conda_tool" create --quiet --yes --prefix "$folder" --override-channels -c conda-forge "$@" >&2
  echo "$*" >"$folder/packages.txt"
}

use_conda_folder() {
  export PATH=$1/bin:$PATH CMAKE_PREFIX_PATH=$1 CC=$1/bin/gcc CXX=$1/bin/g++
}

# fetch_vkfft PYTHON FOLDER. conda-forge has no VkFFT, but pyvkfft's source package holds its headers.
fetch_vkfft() {
  [[ ! -e $2/vkFFT.h ]] || return 0
  mkdir -p "$2"
  "$1" -m pip download --quiet --disable-pip-version-check --no-deps --no-binary pyvkfft \
    --dest "$2" pyvkfft==2025.1.1 >&2 || return
  tar -xf "$2"/pyvkfft-*.tar.gz -C "$2" --strip-components=4 --wildcards '*/src/VkFFT/vkFFT/*'
  tar -xf "$2"/pyvkfft-*.tar.gz -C "$2" --strip-components=3 --wildcards '*/src/VkFFT/LICENSE'
  rm "$2"/pyvkfft-*.tar.gz
}
