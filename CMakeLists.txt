cmake_minimum_required(VERSION 3.22)
project(ramulus VERSION 0.1.0 LANGUAGES C CXX) # FindHDF5 compiles a C probe.

option(RAMULUS_TESTS "Build the tests" OFF)
option(RAMULUS_PYTHON "Build the Python package, for the interpreter Python3_EXECUTABLE" ${RAMULUS_TESTS})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The command and the Python module are linked from the same objects.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# Fused multiply-adds would make results depend on what the compiler chose to inline.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off)

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
# The shared HDF5 loads curl and TLS, which adds 6 ms to every start.
option(HDF5_USE_STATIC_LIBRARIES "Link HDF5 statically" ON)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/threefry.h REQUIRED)

# One library per top folder. Each links only to the folder above it.
function(ramulus_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(ramulus_${folder} STATIC ${sources})
  target_include_directories(ramulus_${folder} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(ramulus_${folder} ${ARGN})
endfunction()

ramulus_layer(sim PUBLIC fmt::fmt PRIVATE Boost::headers HDF5::HDF5 Threads::Threads hwy::hwy)
target_include_directories(ramulus_sim SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
set(build_description "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_BUILD_TYPE}")
set_property(SOURCE sim/build_info.cpp PROPERTY COMPILE_DEFINITIONS RAMULUS_VERSION="${PROJECT_VERSION}"
  RAMULUS_BUILD="${build_description}" RAMULUS_PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}")
ramulus_layer(models PUBLIC ramulus_sim PRIVATE Boost::headers hwy::hwy)
ramulus_layer(analysis PUBLIC ramulus_models nlohmann_json::nlohmann_json PRIVATE Boost::headers ZLIB::ZLIB)
ramulus_layer(scenarios PUBLIC ramulus_analysis
  PRIVATE Boost::headers spdlog::spdlog tomlplusplus::tomlplusplus ZLIB::ZLIB ${CSV_LIBRARY})

include(cmake/examples.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(ramulus ${cli_sources})
target_link_libraries(ramulus PRIVATE ramulus_scenarios CLI11::CLI11 spdlog::spdlog)

add_executable(library_run EXCLUDE_FROM_ALL tests/benchmarks/library_run.cpp)
target_link_libraries(library_run PRIVATE ramulus_scenarios)

include(cmake/install.cmake)

if(RAMULUS_PYTHON)
  add_subdirectory(python)
endif()

if(RAMULUS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
