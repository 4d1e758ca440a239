cmake_minimum_required(VERSION 3.22)
project(flat_field CXX)

find_package(beamcl REQUIRED)
add_library(flat_field MODULE flat_field.cpp)
target_link_libraries(flat_field PRIVATE beamcl::beamcl)
