find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
set(Python_EXECUTABLE ${Python_EXECUTABLE} PARENT_SCOPE)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# Debian's Python keeps pyconfig.h in the system's headers, which conda's compiler does not search.
add_compile_options("SHELL:-idirafter /usr/include")

fewrun_sources(module_sources python/*.cpp)
nanobind_add_module(fewrun_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${module_sources})
fewrun_configure(fewrun_python)
target_compile_options(fewrun_python PRIVATE -O0)
fewrun_link_commands(fewrun_python)
# Another extension's fmt or JSON library must not stand in for ours.
target_link_options(fewrun_python PRIVATE LINKER:--exclude-libs,ALL)

# The package as installed, so that this build folder can be put on PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/fewrun)
set_target_properties(fewrun_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
add_dependencies(fewrun_python fewrun_command)
file(MAKE_DIRECTORY ${package}/bin)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/fewrun ${package}/bin/fewrun SYMBOLIC)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} fewrun/*.py* fewrun/py.typed)
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file} SYMBOLIC)
endforeach()
