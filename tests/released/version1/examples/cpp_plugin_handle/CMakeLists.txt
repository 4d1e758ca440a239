cmake_minimum_required(VERSION 3.22)
project(reconstruct CXX)

find_package(beamcl REQUIRED)
add_executable(reconstruct reconstruct.cpp)
target_link_libraries(reconstruct PRIVATE beamcl::beamcl)
