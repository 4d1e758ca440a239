# Only what the parsers need: there are no plugins, so their registry stays undefined.
add_executable(beamcl_fuzz parsers.cpp ${PROJECT_SOURCE_DIR}/toolbox/ops/distortion.cpp)
target_include_directories(beamcl_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/toolbox/ops)
target_link_libraries(beamcl_fuzz PRIVATE beamcl_core beamcl_io)
target_link_options(beamcl_fuzz PRIVATE -fsanitize=fuzzer -no-pie
                    LINKER:--unresolved-symbols=ignore-in-object-files)
