# Only the layers that the parsers need.
add_executable(beamcl_fuzz parsers.cpp)
target_link_libraries(beamcl_fuzz PRIVATE beamcl_base beamcl_io beamcl_physics)
target_link_options(beamcl_fuzz PRIVATE -fsanitize=fuzzer -no-pie)
