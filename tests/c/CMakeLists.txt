# For a build of the C toolbox alone. In a whole build these are part of beamcl_tests.
add_executable(bcl_tests build_test.cpp selection_test.cpp)
target_include_directories(bcl_tests PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/toolbox/c)
target_link_libraries(bcl_tests PRIVATE bcl GTest::gmock GTest::gtest_main)
add_test(NAME bcl_tests COMMAND bcl_tests)
