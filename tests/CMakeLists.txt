find_package(GTest REQUIRED)
include(GoogleTest)

fewrun_sources(test_sources tests/*_test.cpp)
add_executable(fewrun_tests ${test_sources})
fewrun_configure(fewrun_tests <gmock/gmock.h>)
set_target_properties(fewrun_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# The tests' own code is not worth the optimiser's time.
target_compile_options(fewrun_tests PRIVATE -O0)
target_include_directories(fewrun_tests PRIVATE .)
target_compile_definitions(fewrun_tests PRIVATE FEWRUN_SHARED="${PROJECT_SOURCE_DIR}/../shared")
fewrun_link_library_first(fewrun_tests)
target_link_libraries(fewrun_tests PRIVATE fewrun GTest::gmock_main)

gtest_discover_tests(fewrun_tests DISCOVERY_MODE PRE_TEST)
