find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support OBJECT ${support_sources})
target_link_libraries(test_support PUBLIC ramulus_sim doctest::doctest rapidcheck)
target_compile_definitions(test_support PRIVATE RAMULUS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# A test program from the sources of some folders, linked to the layer that they test.
function(ramulus_tests name layer)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE test_support ramulus_${layer})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

ramulus_tests(engine_tests models unit/sim unit/models reference)
ramulus_tests(scenario_tests scenarios unit/analysis unit/scenarios validation)
