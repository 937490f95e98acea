# Lists the sources that match a pattern. Each folder of src/ is one group in a unity build, as are
# the tests. Shared templates are then instantiated once a folder, which keeps a clean build and
# clang-tidy short.
function(fewrun_sources result pattern)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${pattern})
  foreach(source IN LISTS sources)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
    string(REGEX MATCH "^(src/)?[^/]+" folder ${path})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Overrides the optimisation of these folders in a unity build.
function(fewrun_optimise_folders level)
  foreach(folder IN LISTS ARGN)
    set_source_files_properties(
      ${PROJECT_BINARY_DIR}/CMakeFiles/fewrun.dir/Unity/unity_src_${folder}_cxx.cxx
      PROPERTIES COMPILE_OPTIONS ${level})
  endforeach()
endfunction()

# The linker keeps the first copy of each inline function that it meets, so the optimised library
# must come before a target's own unoptimised code.
function(fewrun_link_library_first target)
  target_link_options(${target} PRIVATE
    "LINKER:--whole-archive,$<TARGET_FILE:fewrun>,--no-whole-archive")
endfunction()

function(fewrun_link_commands target)
  if(TARGET fewrun_engine)
    target_link_libraries(${target} PRIVATE fewrun_engine)
  else()
    fewrun_link_library_first(${target})
    target_link_libraries(${target} PRIVATE fewrun_commands)
  endif()
endfunction()

function(fewrun_configure target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  # Relative paths let ccache serve one checkout's objects to another, such as pip's clone.
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
  # Designated initialisers leave fields at their defaults on purpose, and Eigen's signed indices
  # meet the standard library's unsigned ones in most loops.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare)
  # What lets the loops marked `omp simd` be vectorised; none changes a result.
  target_compile_options(${target} PRIVATE -fopenmp-simd -fno-trapping-math -fno-math-errno)
  # Position-independent code would otherwise inline no function that another file can see.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  if(FEWRUN_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <chrono> <filesystem> <fstream> <functional> <map> <ranges> <set>
      <unordered_map> <Eigen/Core> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp> ${ARGN})
  endif()
endfunction()
