include(GoogleTest)

# PoCL's cache lasts from test to test. beamcl's own is off: to fill it, PoCL compiles every kernel
# a second time, and the unused ones too. Without it every process would check the driver again.
set(BEAMCL_TEST_DRIVER_CHECK off CACHE STRING "on runs the known-answer checks in every test")
set(environment POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/cache/pocl BEAMCL_CACHE_DIR=
                BEAMCL_DRIVER_CHECK=${BEAMCL_TEST_DRIVER_CHECK} POCL_SIGFPE_HANDLER=0
                OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/(fuzz|released)/")
add_executable(beamcl_tests ${sources})
target_include_directories(beamcl_tests PRIVATE ${PROJECT_SOURCE_DIR}/toolbox/c)
target_link_libraries(beamcl_tests PRIVATE beamcl_internals GTest::gmock GTest::gtest_main
                                           ${LZ4_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(beamcl_tests SYSTEM PRIVATE ${LZ4_INCLUDE_DIR})
target_compile_options(beamcl_tests PRIVATE -O1)
set_target_properties(beamcl_tests PROPERTIES CROSSCOMPILING_EMULATOR
                                              "${CMAKE_COMMAND};-E;env;${environment}")
set(discovery NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
gtest_discover_tests(beamcl_tests TEST_FILTER -*UnderOclgrind*:Long* ${discovery})
# A suite or an instantiation whose name starts with Long gets the label that CI leaves out.
gtest_discover_tests(beamcl_tests TEST_FILTER Long*-*UnderOclgrind* ${discovery} LABELS long)

# Oclgrind only prints what it finds, with the kernel's name.
find_file(OCLGRIND_DRIVER liboclgrind-rt-icd.so PATHS /usr/lib/oclgrind /usr/local/lib)
if(OCLGRIND_DRIVER)
  set(oclgrind ENVIRONMENT OCL_ICD_VENDORS=${OCLGRIND_DRIVER} FAIL_REGULAR_EXPRESSION "Kernel:|OCLGRIND")
  gtest_discover_tests(beamcl_tests TEST_FILTER Kernels/UnderOclgrind* ${discovery} ${oclgrind})
  gtest_discover_tests(beamcl_tests TEST_FILTER LongKernels/UnderOclgrind* ${discovery} ${oclgrind} LABELS long)
endif()

# The base and ranks layers under each sanitizer, in seconds. scripts/sanitize does the whole.
if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES sanitize)
  file(GLOB_RECURSE host_code CONFIGURE_DEPENDS ../toolbox/base/*.cpp ../toolbox/ranks/*.cpp)
  foreach(sanitizers address,undefined thread)
    string(REGEX MATCH "[a-z]+" name ${sanitizers})
    set(target host_under_${name})
    add_executable(${target} base/host_test.cpp ${host_code})
    target_include_directories(${target} PRIVATE .. ../toolbox ../toolbox/include)
    target_compile_definitions(${target} PRIVATE BEAMCL_VERSION="${PROJECT_VERSION}")
    target_link_libraries(${target} PRIVATE bcl ${FMT_TARGET} GTest::gmock GTest::gtest_main)
    target_compile_options(${target} PRIVATE -O0 -fsanitize=${sanitizers} -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=${sanitizers})
    set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    # GCC's sanitizers cannot cope with the address randomisation of recent kernels.
    add_test(NAME ${target} COMMAND setarch -R $<TARGET_FILE:${target}>)
  endforeach()
endif()

find_package(Python3 COMPONENTS Interpreter)
execute_process(COMMAND ${Python3_EXECUTABLE} -c "import h5py, numpy, PIL, pytest"
                RESULT_VARIABLE python_lacks_modules ERROR_QUIET)
file(GLOB_RECURSE python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
if(NOT BEAMCL_PYTHON)
  list(FILTER python_tests EXCLUDE REGEX "^(python|released)/")
endif()
set(python_environment BEAMCL_BUILD=${PROJECT_BINARY_DIR} PYTHONPATH=${PROJECT_BINARY_DIR}/python
                       MPLBACKEND=agg ${BEAMCL_PYTEST_ENVIRONMENT})
function(add_pytest name file marks)
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${Python3_EXECUTABLE} -m pytest -q -rs --durations=10 -p no:cacheprovider -m ${marks} ${file})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 DISABLED ${python_lacks_modules}
                       ENVIRONMENT "${environment};${python_environment}" ${ARGN})
endfunction()
foreach(file IN LISTS python_tests)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  if(NOT text MATCHES "pytestmark = pytest.mark.long")
    add_pytest(${file} ${file} "not long")
  endif()
  if(text MATCHES "pytest.mark.long")
    # The longest start first.
    add_pytest(${file}/long ${file} long LABELS long COST 1000 TIMEOUT 1500)
  endif()
endforeach()
if(python_lacks_modules)
  message(STATUS "The tests of the programs are off: they need Python with h5py, Pillow and "
                 "pytest, which scripts/test installs.")
endif()
