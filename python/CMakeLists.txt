# The module ramulus._core. With it, this folder of the build holds a package that can be imported.

set(Python_EXECUTABLE ${Python3_EXECUTABLE}) # nanobind knows only this spelling.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind REQUIRED CONFIG)

set(package ${CMAKE_CURRENT_BINARY_DIR}/ramulus)
file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(ramulus_core NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(ramulus_core PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_options(nanobind-static PRIVATE -Wno-shadow)
set_target_properties(ramulus_core nanobind-static PROPERTIES UNITY_BUILD ${RAMULUS_UNITY} UNITY_BUILD_BATCH_SIZE 0)

# The static HDF5 that the layers name is not position-independent. The shared one comes first, and so
# leaves the linker nothing to take from it.
if(HDF5_USE_STATIC_LIBRARIES)
  list(GET HDF5_C_LIBRARIES 0 hdf5_library)
  cmake_path(GET hdf5_library PARENT_PATH hdf5_folder)
  find_library(HDF5_SHARED_LIBRARY NAMES libhdf5.so libhdf5_serial.so HINTS ${hdf5_folder} REQUIRED)
  target_link_libraries(ramulus_core PRIVATE -Wl,--push-state,--no-as-needed ${HDF5_SHARED_LIBRARY} -Wl,--pop-state)
endif()
target_link_libraries(ramulus_core PRIVATE ramulus_scenarios spdlog::spdlog)

if(SKBUILD)
  install(TARGETS ramulus_core DESTINATION ramulus COMPONENT wheel)
  install(TARGETS ramulus DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
  return()
endif()

# Links, so that an edit needs no build.
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ramulus ramulus/*)
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ramulus/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

# The command takes this script as the sign that the package is there, so it follows the module.
configure_file(ramulus-python.in ramulus-python @ONLY)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/ramulus-python
  COMMAND ${CMAKE_COMMAND} -E copy ramulus-python ${PROJECT_BINARY_DIR}
  DEPENDS ramulus_core ${CMAKE_CURRENT_BINARY_DIR}/ramulus-python)
add_custom_target(ramulus_python ALL DEPENDS ${PROJECT_BINARY_DIR}/ramulus-python)

add_custom_target(stub COMMENT "Rewriting python/ramulus/_core.pyi"
  COMMAND Python::Interpreter -B -m nanobind.stubgen -q -m ramulus._core
    -o ${CMAKE_CURRENT_SOURCE_DIR}/ramulus/_core.pyi
  DEPENDS ramulus_core)
