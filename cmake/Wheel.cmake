# Lays out the wheel: the module, the program, and a private copy of each library that they need.
#
# The copies are renamed because a process holds one library of each name, and Python or NumPy may
# already have loaded the system's older libssl or libstdc++. auditwheel renames too, but never
# carries libstdc++, and `pip install .` does not run it.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  # Their texts come from conda's cache, which an install for one's own use should not depend on.
  option(FEWRUN_BUNDLE_LICENCES "Carry each bundled library's licence, as publishing requires" OFF)
  if(FEWRUN_BUNDLE_LICENCES)
    set(licences ${SKBUILD_METADATA_DIR}/licenses/bundled)
  endif()
  set_target_properties(fewrun_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  set_target_properties(fewrun_command PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS fewrun_python DESTINATION fewrun)
  install(TARGETS fewrun_command DESTINATION fewrun/bin)
  if(NOT FEWRUN_BUNDLE_LIBRARIES)
    install(TARGETS fewrun_engine DESTINATION fewrun/lib)
    return()
  endif()
  find_program(PATCHELF patchelf REQUIRED)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${CMAKE_COMMAND}]]
    [[-DMODULE=$<TARGET_FILE:fewrun_python>]] [[-DPROGRAM=$<TARGET_FILE:fewrun_command>]]
    [[-DPATCHELF=${PATCHELF}]] [[-DSTRIP=${CMAKE_STRIP}]]
    [[-DPYTHON=${Python_EXECUTABLE}]] [[-DLICENCES=${licences}]] [[-DENVIRONMENT=${environment}]]
    \"-DPACKAGE=\${CMAKE_INSTALL_PREFIX}/fewrun\" -P [[${CMAKE_CURRENT_LIST_FILE}]])")
  return()
endif()
cmake_minimum_required(VERSION 3.28)

# The C library and the unwinder must be the system's own.
set(system_libraries "(^|/)(ld-linux|lib(c|m|dl|rt|pthread|resolv|util|gcc_s)\\.so)")

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

# Without the version, since one library may be needed both by its soname and by a path.
function(private_name result library)
  cmake_path(GET library FILENAME name)
  string(REGEX REPLACE "^lib(fewrun-)?(.*)\\.so.*" "libfewrun-\\2.so" name ${name})
  set(${result} ${name} PARENT_SCOPE)
endfunction()

function(use_private_libraries file folder)
  run(${PATCHELF} --print-needed ${file})
  string(REGEX MATCHALL "[^\n]+" needed "${output}")
  list(FILTER needed EXCLUDE REGEX "${system_libraries}")
  foreach(library IN LISTS needed)
    private_name(name ${library})
    list(APPEND replacements --replace-needed ${library} ${name})
  endforeach()
  # In one call, since each leaves a copy of the file's string table behind.
  if(replacements)
    run(${PATCHELF} ${replacements} ${file})
  endif()
  run(${PYTHON} ${CMAKE_CURRENT_LIST_DIR}/../scripts/rename_symbol_versions.py ${file})
  run(${PATCHELF} --force-rpath --set-rpath ${folder} ${file})
endfunction()

run(ldd ${MODULE} ${PROGRAM})
string(REGEX MATCHALL "=> /[^\n]+ \\(" libraries "${output}")
list(TRANSFORM libraries REPLACE "^=> (.*) \\($" "\\1")
list(FILTER libraries EXCLUDE REGEX "${system_libraries}")
list(REMOVE_DUPLICATES libraries)

file(MAKE_DIRECTORY ${PACKAGE}/lib)
foreach(library IN LISTS libraries)
  private_name(name ${library})
  run(${STRIP} --strip-unneeded -o ${PACKAGE}/lib/${name} ${library})
  run(${PATCHELF} --set-soname ${name} ${PACKAGE}/lib/${name})
  use_private_libraries(${PACKAGE}/lib/${name} $ORIGIN)
endforeach()
cmake_path(GET MODULE FILENAME module)
use_private_libraries(${PACKAGE}/${module} $ORIGIN/lib)
use_private_libraries(${PACKAGE}/bin/fewrun $ORIGIN/../lib)
if(LICENCES)
  run(${PYTHON} ${CMAKE_CURRENT_LIST_DIR}/../scripts/collect_licences.py
    ${ENVIRONMENT} ${LICENCES} ${libraries})
endif()
