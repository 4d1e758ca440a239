# Provides beamcl::bcl (the C toolbox) and beamcl::beamcl (the C++ layer with its plugins).
include(CMakeFindDependencyMacro)
find_dependency(OpenCL)
include(${CMAKE_CURRENT_LIST_DIR}/beamclTargets.cmake)
