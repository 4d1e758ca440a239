cmake_minimum_required(VERSION 3.22)
project(squares C)

find_package(beamcl REQUIRED)
add_executable(squares squares.c)
target_link_libraries(squares PRIVATE beamcl::bcl)
