# What `cmake --install` gives: the program, and the library for find_package(fewrun).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fewrun)

set_target_properties(fewrun_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS fewrun_command)
install(TARGETS fewrun EXPORT fewrunTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/fewrun TYPE INCLUDE)

install(EXPORT fewrunTargets NAMESPACE fewrun:: DESTINATION ${package_folder})
write_basic_package_version_file(fewrunConfigVersion.cmake COMPATIBILITY SameMinorVersion)
configure_file(cmake/fewrunConfig.cmake.in fewrunConfig.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/fewrunConfig.cmake ${PROJECT_BINARY_DIR}/fewrunConfigVersion.cmake
  DESTINATION ${package_folder})
