# What `cmake --install` copies: the components `command` and `library`.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS ramulus COMPONENT command)

set(layers sim models analysis scenarios)
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/ramulus)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ramulus)

foreach(layer ${layers})
  add_library(ramulus::${layer} ALIAS ramulus_${layer})
  set_target_properties(ramulus_${layer} PROPERTIES
    EXPORT_NAME ${layer}
    INTERFACE_INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>;$<INSTALL_INTERFACE:${header_folder}>")
  install(TARGETS ramulus_${layer} EXPORT ramulus COMPONENT library)
endforeach()
# The model's rules are inline, and the linker may keep the other project's copy of them.
target_compile_options(ramulus_sim INTERFACE $<INSTALL_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>>)
target_compile_features(ramulus_sim INTERFACE cxx_std_20)

# The headers that are left out are private, and need toml++, HDF5 or Highway.
install(DIRECTORY ${layers} DESTINATION ${header_folder} COMPONENT library
  FILES_MATCHING PATTERN *.hpp
  REGEX "/(scenarios/examples|scenarios/format/document.hpp|sim/hdf5_calls.hpp|sim/vector_dispatch.hpp)$" EXCLUDE)

install(EXPORT ramulus NAMESPACE ramulus:: FILE ramulus-targets.cmake DESTINATION ${package_folder}
  COMPONENT library)
configure_file(cmake/ramulus-config.cmake.in package/ramulus-config.cmake @ONLY)
write_basic_package_version_file(package/ramulus-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder} COMPONENT library)
install(FILES LICENSE TYPE DOC COMPONENT library)

if(RAMULUS_TESTS) # So that it can be linted. Its test builds it against the installed library.
  add_executable(consumer EXCLUDE_FROM_ALL tests/consumer/main.cpp)
  target_link_libraries(consumer PRIVATE ramulus::scenarios)
endif()
