# Compiles the examples into the program, so that they go wherever it is installed or copied.

set(examples_folder ${PROJECT_SOURCE_DIR}/scenarios/examples)
file(GLOB_RECURSE example_files CONFIGURE_DEPENDS RELATIVE ${examples_folder}
  ${examples_folder}/*.toml ${examples_folder}/data/*)
list(REMOVE_DUPLICATES example_files)
set(example_rows "")
foreach(name ${example_files})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${examples_folder}/${name})
  file(READ ${examples_folder}/${name} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND example_rows "{\"${name}\", \"${bytes}\"sv},\n")
endforeach()
file(CONFIGURE OUTPUT generated/example_files.inc CONTENT "@example_rows@" @ONLY)
set_property(SOURCE scenarios/example_files.cpp PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
