# For rattler-build. scripts/conda-package runs it, and first puts VkFFT's headers in place.
package:
  name: beamcl
  version: 0.1.0

source:
  - path: ../..
  - path: ../../build/conda-package/vkFFT
    target_directory: vkFFT
    use_gitignore: false

build:
  number: 0
  script:
    - >-
      cmake -G Ninja -B build ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release
      -DCMAKE_INSTALL_PREFIX="$PREFIX" -DBEAMCL_BUILD_TESTS=OFF -DBEAMCL_PYTHON=ON
      -DBEAMCL_INSTALL_PYTHONDIR="$SP_DIR" -DPython3_EXECUTABLE="$PYTHON"
      -DVKFFT_INCLUDE_DIR="$SRC_DIR/vkFFT" -DFONT_FILE="$PREFIX/fonts/DejaVuSans.ttf"
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build --strip
    - ln -s --relative "$SP_DIR/hdf5plugin/plugins" "$PREFIX/lib/hdf5-filters"

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
    - swig
  host:
    - cli11
    - clfft
    - dlpack
    - eigen
    - fmt
    - font-ttf-dejavu-sans-mono
    - freetype
    - hdf5 2.* nompi*
    - libiconv
    - liblzf
    - libmd
    - libpng
    - libtiff
    - libzip
    - lz4-c
    - nlohmann_json
    - ocl-icd
    - opencl-headers
    # Later ones need another hwloc than pocl-cpu does.
    - openmpi 5.0.10.*
    - python
    - pugixml
    - cpp-httplib
    - cppzmq
    - libcbor
    - zeromq
    - tomlplusplus
    - xraylib
    - zlib
    - zstd
  run:
    - clfft
    - hdf5plugin
    - liblzf
    - libmd
    - numpy >=1.24
    # Lets conda's loader see the system's drivers.
    - ocl-icd-system
    - python
    - xraylib

tests:
  - requirements:
      run:
        - pocl-cpu
    script:
      - beamcl devices --check --plugins fft,azint
      - beamcl simulate ptycho -o scan.cxi --frames 36 --size 32
      - mpirun --allow-run-as-root --oversubscribe -n 2 ptycho scan.cxi 2>&1 | grep -E 'ranks +2'
      - python -c "import beamcl; beamcl.ptycho(**beamcl.io.read_ptycho('scan.cxi'))"

about:
  summary: A portable OpenCL toolbox for X-ray science
  license: MIT
  license_file:
    - LICENSE
    - vkFFT/LICENSE
