add_executable(causalgan)
causalgan_add_folder(causalgan .
  completion console counterfactual data doctor eval export figures flags graph graph_check main
  model_flags original_flags privacy query report sample status train training_flags)
# Parsing flags takes no time, while optimising CLI11 takes much of the build's.
target_compile_options(causalgan PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(causalgan
  PRIVATE causalgan::causalgan CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)

set_target_properties(causalgan PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS causalgan)
install(CODE "execute_process(COMMAND \"$<TARGET_FILE:causalgan>\" completion
  OUTPUT_FILE \"${CMAKE_CURRENT_BINARY_DIR}/causalgan.bash\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/causalgan.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME causalgan)
