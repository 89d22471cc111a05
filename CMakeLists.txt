# The toolkit and the operators' kernels. Nothing here needs torch or Python.
cmake_minimum_required(VERSION 3.21)
project(cann_toolkit LANGUAGES CXX)

set(CANN_OPERATORS "" CACHE STRING "The operator folders to build; if empty, every one in the tree")
set(CANN_SKIP "" CACHE STRING "Source files to leave out: Ascend C, and units that nothing calls")
option(CANN_VENDOR "Install the operators alone, as libcust_opapi.so" OFF)
option(CANN_SANITIZE "Build one instruction set under AddressSanitizer and UBSan" OFF)
option(CANN_WERROR "Treat warnings as errors" OFF)
option(CANN_TESTS "Build the C++ tests, for ctest" OFF)

set(TOOLKIT ${PROJECT_SOURCE_DIR}/cann_toolkit)
include(${TOOLKIT}/cmake/flags.cmake)
include(${TOOLKIT}/cmake/isa.cmake)
include(${TOOLKIT}/cmake/toolkit.cmake)
include(${TOOLKIT}/cmake/operators.cmake)
if(CANN_TESTS)
  include(${TOOLKIT}/cmake/tests.cmake)
endif()
