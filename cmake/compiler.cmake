# The build and the installed package both start with this check.

set(RAMULUS_OLDEST_GCC 16 CACHE STRING "Lower it only to try a cross compiler that lags behind")
if((CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS RAMULUS_OLDEST_GCC)
    OR (CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22))
  # The leading space keeps CMake from folding the line.
  message(FATAL_ERROR " ramulus needs GCC 16 or Clang 22, and ${CMAKE_CXX_COMPILER} is version "
    "${CMAKE_CXX_COMPILER_VERSION}: get GCC with `conda env create -f environment.yml`, or name a newer "
    "compiler in CXX, and then delete the build folder.")
endif()
