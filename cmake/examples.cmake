# Compiles the examples into the program, so that they go wherever it is installed or copied.

set(folder ${PROJECT_SOURCE_DIR}/scenarios/examples)
file(GLOB_RECURSE rows CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.toml ${folder}/data/*)
list(REMOVE_DUPLICATES rows)
list(TRANSFORM rows REPLACE .+ "{\"\\0\", {\n#embed \"${folder}/\\0\"\n}},\n")
list(JOIN rows "" rows)
file(CONFIGURE OUTPUT generated/example_files.inc CONTENT "@rows@" @ONLY)

# A target of its own, because ccache does not notice when an embedded file changes.
add_library(ramulus_examples OBJECT scenarios/examples/embedded.cpp)
set_target_properties(ramulus_examples PROPERTIES CXX_COMPILER_LAUNCHER "")
target_include_directories(ramulus_examples PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
# GCC and Clang both have #embed in C++23, and Clang remarks that the standard does not.
target_compile_options(ramulus_examples PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-c23-extensions>)
target_sources(ramulus_scenarios PRIVATE $<TARGET_OBJECTS:ramulus_examples>)
