cmake_minimum_required(VERSION 3.28)
if(SKBUILD)
  include(cmake/PipToolchain.cmake)
endif()
project(fewrun VERSION 0.1.0 LANGUAGES CXX)

option(FEWRUN_BUILD_TESTS "Build the unit tests" OFF)
option(FEWRUN_BUILD_PYTHON "Build the Python module" OFF)
option(FEWRUN_BUNDLE_LIBRARIES "Under pip, carry a copy of each library in the package" ON)
option(FEWRUN_PRECOMPILE_HEADERS "Speed up file-by-file builds" OFF)
set(FEWRUN_LIGHT_OPTIMISATION -O1 CACHE STRING "In a unity build, for code that does little arithmetic")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Resources.cmake)

fewrun_sources(library_sources src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli|commands)/[^/]+$")
add_library(fewrun STATIC ${library_sources})
add_library(fewrun::fewrun ALIAS fewrun)
fewrun_configure(fewrun)
fewrun_embed_resources(fewrun)
# These spend their time in the other folders or in libraries, and are half of the code to build.
fewrun_optimise_folders(${FEWRUN_LIGHT_OPTIMISATION}
  audit bank estimation harnesses live report text watch)
target_compile_features(fewrun PUBLIC cxx_std_23)
target_include_directories(fewrun PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_libraries(fewrun PUBLIC ${FEWRUN_PUBLIC_LIBRARIES} PRIVATE ${FEWRUN_PRIVATE_LIBRARIES})
target_include_directories(fewrun SYSTEM PRIVATE ${FEWRUN_PRIVATE_INCLUDES})

# The commands serve both the program and the Python module. They only handle arguments, and
# optimising that would double its build time.
fewrun_sources(command_sources src/commands/*.cpp)
add_library(fewrun_commands STATIC ${command_sources})
fewrun_configure(fewrun_commands)
target_compile_options(fewrun_commands PRIVATE -O0)
target_link_libraries(fewrun_commands PUBLIC fewrun)

# A package holds the code and the catalogue once, for both the program and the module.
if(SKBUILD)
  file(CONFIGURE OUTPUT generated/engine.cpp CONTENT "")
  add_library(fewrun_engine SHARED ${PROJECT_BINARY_DIR}/generated/engine.cpp)
  set_target_properties(fewrun_engine PROPERTIES OUTPUT_NAME fewrun-engine UNITY_BUILD OFF)
  # Another extension's fmt or JSON library must not stand in for ours.
  target_link_options(fewrun_engine PRIVATE LINKER:-Bsymbolic
    "LINKER:--whole-archive,$<TARGET_FILE:fewrun>,$<TARGET_FILE:fewrun_commands>,--no-whole-archive")
  target_link_libraries(fewrun_engine PRIVATE fewrun_commands INTERFACE $<COMPILE_ONLY:fewrun>
    ${FEWRUN_PUBLIC_LIBRARIES})
endif()

fewrun_sources(program_sources src/cli/*.cpp)
add_executable(fewrun_command ${program_sources})
fewrun_configure(fewrun_command)
set_target_properties(fewrun_command PROPERTIES OUTPUT_NAME fewrun)
target_compile_options(fewrun_command PRIVATE -O0)
fewrun_link_commands(fewrun_command)
target_link_libraries(fewrun_command PRIVATE CLI11::CLI11)

if(FEWRUN_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(FEWRUN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  include(cmake/Benchmarks.cmake)
endif()
if(SKBUILD)
  include(cmake/Wheel.cmake)
else()
  include(cmake/Package.cmake)
endif()
