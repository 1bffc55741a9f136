# All but `main` is a library, so that a test can build the program with a model of its own.
add_library(causalgan_app STATIC)
causalgan_add_folder(causalgan_app .
  audit commands completion console counterfactual data describe doctor eval export figures flags
  graph graph_check graph_identify open_runs original_flags privacy program query reference report
  requests sample serve status train)
causalgan_add_folder(causalgan_app explorer answers explore)
# It is in no unity group, so that a change of the page compiles only this file.
target_sources(causalgan_app PRIVATE explorer/page_files.cpp)
set(page index.html style.css ask.js charts.js graph.js main.js node.js pictures.js tools.js)
list(TRANSFORM page PREPEND app/explorer/page/)
causalgan_embed(embedded_page.inc ${page})
# Parsing flags takes no time, while optimising CLI11 takes much of the build's.
target_compile_options(causalgan_app PRIVATE $<$<CONFIG:Release>:-O1>)
target_include_directories(causalgan_app
  PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(causalgan_app SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR})
target_link_libraries(causalgan_app
  PUBLIC causalgan::causalgan
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)

add_executable(causalgan main.cpp)
target_link_libraries(causalgan PRIVATE causalgan_app)

set_target_properties(causalgan PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS causalgan)
install(CODE "execute_process(COMMAND \"$<TARGET_FILE:causalgan>\" completion
  OUTPUT_FILE \"${CMAKE_CURRENT_BINARY_DIR}/causalgan.bash\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/causalgan.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME causalgan)
