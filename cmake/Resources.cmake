# Builds every text file under resources/ and examples/ into the library; core/resources.hpp reads them.
if(CMAKE_SCRIPT_MODE_FILE)
  file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${FOLDER}/resources/*)
  file(GLOB examples LIST_DIRECTORIES false RELATIVE ${FOLDER} ${FOLDER}/examples/*)
  set(entries "")
  foreach(path IN LISTS paths examples)
    file(READ ${FOLDER}/${path} content)
    string(REGEX REPLACE "^resources/" "" name ${path})
    string(APPEND entries "{\"${name}\"sv, R\"resource(${content})resource\"sv},\n")
  endforeach()
  file(WRITE ${OUTPUT} "#include \"core/resources.hpp\"
using namespace std::string_view_literals;
const std::vector<fewrun::Resource>& fewrun::resources() {
  static const std::vector<Resource> all{${entries}};
  return all;
}
std::string_view fewrun::version() { return \"${VERSION}\"; }
")
  return()
endif()

function(fewrun_embed_resources target)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/resources/* ${PROJECT_SOURCE_DIR}/examples/*)
  set(output ${PROJECT_BINARY_DIR}/generated/resources.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR} -DOUTPUT=${output}
            -DVERSION=${PROJECT_VERSION} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
