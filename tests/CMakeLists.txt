find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

add_library(test_support STATIC)
causalgan_add_folder(test_support support files formats gradients paper_networks server stages)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support
  PUBLIC causalgan::causalgan GTest::gmock nlohmann_json::nlohmann_json)

add_executable(causalgan_tests)
causalgan_add_folder(causalgan_tests core
  files_test measured_test random_test text_test thread_team_test)
causalgan_add_folder(causalgan_tests graph
  formats_test graph_test identification_test other_tools_test)
causalgan_add_folder(causalgan_tests privacy accountant_test added_row_test release_test)
causalgan_add_folder(causalgan_tests data
  batch_plan_test dataset_test demo_test image_formats_test image_test label_sources_test
  labels_test layouts_test table_test traits_test)
causalgan_add_folder(causalgan_tests engine
  backend/cpu/simd_test backend/cpu/work_stealing_test backend/devices_test backend/gpu_test
  loop/checkpoints_test loop/cooling_test loop/event_file_test nn/branched_gradients_test
  nn/branched_networks nn/branches_test nn/eigenbases_test nn/network_test
  nn/parameter_group_test nn/row_gradients_test nn/safetensors_test
  towers/clipping_test towers/equivalence_test towers/noise_test towers/recording_test
  towers/towers_test)
causalgan_add_folder(causalgan_tests scm
  checks/graph_check_test checks/label_fit_test checks/mechanism_fit_test mechanisms/learning_test
  mechanisms/mixture_test mechanisms/paper_step_test
  mechanisms/spline_test mechanisms/step_test noisy/noisy_tables_test noisy/round_fit_test
  query/hidden_causes_test query/inference_test
  query/overlap_test query/query_test regression/regression_fit_test
  regression/term_search_test)
causalgan_add_folder(causalgan_tests image
  editor/editor_test editor/full_size_test figures/grid_test figures/paper_figures_test
  gan/augmentation_test
  gan/causal_began_test gan/causal_gan_test gan/modulated_gan_test gan/paper_gan_test gan/start_test
  scores/edit_judge_test scores/image_checks_test scores/scores_test)
causalgan_add_folder(causalgan_tests run
  audit_effects_test findings_test options/config_file_test options/option_test placing_test
  public_api_test record_test)
causalgan_add_folder(causalgan_tests fuzz mutation_test targets)
causalgan_add_folder(causalgan_tests cli
  data_test doctor_test editing_test effects_test extension_test faults_test flags_test
  hidden_causes_test image_model_test manual_test original_flags_test paper_test privacy_test
  private_leaks_test private_run_test private_statement_test private_statistics_test program published_data_test
  questions_test ranks_test real_columns_test released_flags_test resume_test sample_test
  stand_in_test table_reading_test train_test)
if(CAUSALGAN_DOWNLOADS)
  causalgan_add_folder(causalgan_tests data
    download/extract_test download/transfer_test optional_formats_test)
  causalgan_add_folder(causalgan_tests cli download_test picture_sources_test)
  causalgan_add_folder(test_support support archives)
  target_link_libraries(test_support PRIVATE LibArchive::LibArchive)
  target_link_libraries(causalgan_tests PRIVATE WebP::webp)
endif()
target_compile_definitions(causalgan_tests PRIVATE CAUSALGAN_PROGRAM="$<TARGET_FILE:causalgan>"
  CAUSALGAN_TOY_PROGRAM="$<TARGET_FILE:causalgan_toy>"
  CAUSALGAN_STAND_IN_PROGRAM="$<TARGET_FILE:causalgan_stand_in>"
  CAUSALGAN_SOURCE="${PROJECT_SOURCE_DIR}"
  CAUSALGAN_MPIEXEC="$<$<BOOL:${CAUSALGAN_MPI}>:${MPIEXEC_EXECUTABLE}>")
target_link_libraries(causalgan_tests
  PRIVATE test_support GTest::gtest_main rapidcheck libjpeg-turbo::turbojpeg PNG::PNG)
add_executable(causalgan_toy extension/toy_model.cpp)
target_link_libraries(causalgan_toy PRIVATE causalgan_app)
add_dependencies(causalgan_tests causalgan causalgan_toy causalgan_stand_in)

# These two programs have stand-ins in place of GPUs.
add_library(stand_in OBJECT)
causalgan_add_folder(stand_in stand_in gpu operations runtime)
target_link_libraries(stand_in PUBLIC test_support)
add_executable(causalgan_stand_in ${PROJECT_SOURCE_DIR}/app/main.cpp)
target_link_libraries(causalgan_stand_in PRIVATE stand_in causalgan_app)
add_executable(stand_in_test stand_in/stand_in_test.cpp)
target_link_libraries(stand_in_test PRIVATE stand_in GTest::gtest_main)

# Apart from the rest, because it replaces operator new.
add_executable(allocation_test scm/mechanisms/allocation_test.cpp)
target_link_libraries(allocation_test PRIVATE test_support GTest::gtest_main)

foreach(target test_support causalgan_tests causalgan_toy allocation_test stand_in stand_in_test)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O0>)
endforeach()
set(patience 600)
if(CAUSALGAN_SANITIZE)
  set(patience 3600) # checks on every load make the kernels some 15 times slower
endif()
foreach(target causalgan_tests allocation_test stand_in_test)
  gtest_discover_tests(${target} NO_PRETTY_VALUES
    DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 PROPERTIES TIMEOUT ${patience})
endforeach()

add_executable(file_server scripts/file_server.cpp)
target_link_libraries(file_server PRIVATE test_support)
add_test(NAME Scripts.Toolchain
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/toolchain_test.sh $<TARGET_FILE:file_server>)

add_test(NAME Install.ProgramCompletionAndLibrary
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/install_test.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
# This is here only so that lint has its compile command.
add_library(installed_sampler OBJECT EXCLUDE_FROM_ALL install/sampler.cpp)
target_link_libraries(installed_sampler PRIVATE causalgan::causalgan)
find_package(Python3 3.10 COMPONENTS Interpreter QUIET)
if(Python3_FOUND)
  add_test(NAME Scripts.Experiments
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/scripts/experiments_test.py)
  set_tests_properties(Scripts.Experiments PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts;CAUSALGAN_PROGRAM=$<TARGET_FILE:causalgan>")
  add_test(NAME Scripts.Bench
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/scripts/bench_test.py)
  set_tests_properties(Scripts.Bench PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/bench;CAUSALGAN_BENCH=$<TARGET_FILE:causalgan_bench>")
endif()

# scripts/fuzz builds it, with Clang.
add_executable(causalgan_fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.cpp fuzz/targets.cpp
  support/formats.cpp)
target_include_directories(causalgan_fuzzer PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(causalgan_fuzzer PRIVATE causalgan::causalgan)
foreach(target causalgan_fuzzer causalgan_tests)
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${CAUSALGAN_DOWNLOADS}>:CAUSALGAN_READS_ARCHIVES>)
endforeach()
target_link_options(causalgan_fuzzer PRIVATE -fsanitize=fuzzer)
