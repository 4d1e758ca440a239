c_compiler_version: ["13"]
cxx_compiler_version: ["13"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
# conda-forge builds hdf5plugin against HDF5 2 for only some versions.
python: ["3.13"]
