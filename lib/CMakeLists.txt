# Of the eight folders, each includes only those above it. Those of causalgan_base do not include LibTorch.
add_library(causalgan_base STATIC)
causalgan_add_folder(causalgan_base core
  allocator archive child_process dates encoding file_tree files hash json log measured option
  records student text thread_team unpacking version)
causalgan_add_folder(causalgan_base core/ranks cipher ranks session)
causalgan_add_folder(causalgan_base graph
  adjacency_matrix arrows bif causal_graph declaration dot edge_list effect_formula formulas gml
  graph_builder graphml identification load_graph mixed_graph old_dagitty parent_lists parse_graph
  scanner svg tetrad writers)
causalgan_add_folder(causalgan_base privacy
  accountant fourier ledger prv rdp receipt release secure_random spending)
causalgan_add_folder(causalgan_base data/tables
  declared_labels infer join labels missing person_id reshape schema stray_rows table table_builder table_shape
  thousands tidy traits)
causalgan_add_folder(causalgan_base data/images
  bmp decoding dicom framing idx image image_files image_finder jpeg jpeg2000 masks npy packed_images
  png samples shade_scale survey tiff webp)
causalgan_add_folder(causalgan_base data/parquet
  parquet_datasets parquet_images parquet_table shard)
causalgan_add_folder(causalgan_base data/sources
  json_labels label_files name_pattern npz workbook xls xlsx)
causalgan_add_folder(causalgan_base data/demo cartoon demo)
causalgan_add_folder(causalgan_base data
  batch_plan dataset dataset_writer discovery held_back holdout image_folders leftovers
  repeated_people row_weights screening split_names verify)
causalgan_add_folder(causalgan_base data/download acquire checksums manifest pages transfer)

add_library(causalgan_lib STATIC)
add_library(causalgan::causalgan ALIAS causalgan_lib)
set_target_properties(causalgan_lib PROPERTIES OUTPUT_NAME causalgan EXPORT_NAME causalgan)
causalgan_add_folder(causalgan_lib engine/backend devices reducer stream torch_settings)
causalgan_add_folder(causalgan_lib engine/backend/cpu
  convolution group_norm modulation product winograd work_stealing)
causalgan_add_folder(causalgan_lib engine/backend/cuda fused)
causalgan_add_folder(causalgan_lib engine/nn
  conditioning convolutions eigenbases fused_layers junction layers layout minibatch_features network
  network_gradients norms parameter_group patches row_gradients safetensors skips soap_products tensors)
causalgan_add_folder(causalgan_lib engine/towers
  clipped_sums device_state faults recording_plan shared_update tower towers)
causalgan_add_folder(causalgan_lib engine/loop checkpoints event_file loop metrics)
causalgan_add_folder(causalgan_lib scm/mechanisms
  mixture model objective paper_autograd_step paper_fused_step paper_tile_scm regression scm spline
  tile_clipper tile_critic tile_mlp tile_scm)
causalgan_add_folder(causalgan_lib scm/noisy
  fixed_basis moment_solver node_round noise_shape noisy_tables round_fit round_objective
  table_regressions)
causalgan_add_folder(causalgan_lib scm/regression
  basis glm imputer knot_search large_fit likelihood mean_calibration missing_values node_fit node_terms
  normal_mixture observed_rows regression_fit related_roots resampling solver term_search terms
  unseen_cells)
causalgan_add_folder(causalgan_lib scm/effects arm_weights back_door doubly_robust row_effects)
causalgan_add_folder(causalgan_lib scm/query
  changes conditional constraints counterfactual enumeration estimand_average estimate example
  intervals label_csv label_sampler overlap query spelling twin_mechanisms twin_network weighting)
causalgan_add_folder(causalgan_lib scm/checks
  graph_check independence label_fit label_scores mechanism_fit neighbours pair_regression)
causalgan_add_folder(causalgan_lib image/gan
  began_recipes causal_began causal_gan generator image_objective inputs label_loss
  model_table models networks options paper_gan paper_networks recipe_parts)
causalgan_add_folder(causalgan_lib image/gan/modulated
  ada augmentation modulated_gan modulated_networks network_parts private_gan rare_labels roughness row_losses
  safe_augmentations)
causalgan_add_folder(causalgan_lib image/gan/start
  cosine_basis image_release image_statistics_model label_geometry score_mixture start_objective)
causalgan_add_folder(causalgan_lib image/editor
  edit_targets editor full_size label_matcher networks objective warp)
causalgan_add_folder(causalgan_lib image/figures figures fonts grid paper_figures text_drawing)
causalgan_add_folder(causalgan_lib image/scores
  classifier distances edit_judge edit_scores image_scores image_set random_features readability)
causalgan_add_folder(causalgan_lib run/options
  config_file dataset_options defaults hardware_defaults invocation_options network_options
  option_json privacy_options private_defaults resolve settings training_options)
causalgan_add_folder(causalgan_lib run/store
  covered_places curves edit_scores_file held_out_list ledger_history ratings record regression_file
  rows_file run_folder weights)
causalgan_add_folder(causalgan_lib run/plan
  agreement describe footprint holding_out ledger_reading loading packing picture_checks placing plan
  privacy_advice privacy_plan private_count regression_plan resume starting_run time_budget
  training_data)
causalgan_add_folder(causalgan_lib run/use
  actions asking command_options counterfactuals effect_table evaluation figure_files findings html
  images_to_edit individuals label_guesser output pair_folder real_counterfactuals report_page
  sampling sharing status trained_run unidentified withholding)
causalgan_add_folder(causalgan_lib run/audit audit audit_page effects score_book)
causalgan_add_folder(causalgan_lib run/train
  editor_stage image_stage quality_watch sample_sheets scm_in_rounds scm_stage stage_training start_stage
  training)
causalgan_add_folder(causalgan_lib run/doctor comparisons doctor installation specimens)
causalgan_add_folder(causalgan_lib run public_api stages)

# An optional backend is a few files, and one that stands in for them.
if(CAUSALGAN_MPI)
  causalgan_add_folder(causalgan_base core/ranks mpi_present)
  target_link_libraries(causalgan_base PRIVATE MPI::MPI_CXX)
else()
  causalgan_add_folder(causalgan_base core/ranks mpi_absent)
endif()
if(CAUSALGAN_DOWNLOADS)
  causalgan_add_folder(causalgan_base data/download extract_libarchive http_curl)
  causalgan_add_folder(causalgan_base core zip_libarchive)
  target_link_libraries(causalgan_base PRIVATE CURL::libcurl LibArchive::LibArchive)

  add_library(causalgan_parquet MODULE data/parquet/arrow_module.cpp)
  set_target_properties(causalgan_parquet PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} INSTALL_RPATH_USE_LINK_PATH ON)
  target_include_directories(causalgan_parquet PRIVATE ${PROJECT_BINARY_DIR}/include)
  target_include_directories(causalgan_parquet SYSTEM PRIVATE ${PARQUET_INCLUDE_DIR})
  target_link_libraries(causalgan_parquet PRIVATE ${PARQUET_LIBRARY} ${ARROW_LIBRARY})
  install(TARGETS causalgan_parquet LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  add_dependencies(causalgan_lib causalgan_parquet)
  # It is in no unity group, so that only this file depends on where the module is installed.
  target_sources(causalgan_base PRIVATE data/parquet/module_present.cpp)
  file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(SOURCE data/parquet/module_present.cpp PROPERTY COMPILE_DEFINITIONS
    CAUSALGAN_PARQUET_MODULE="$<TARGET_FILE_NAME:causalgan_parquet>"
    CAUSALGAN_LIBRARIES_FROM_PROGRAM="${libraries}")
  target_link_libraries(causalgan_base PRIVATE ${CMAKE_DL_LIBS})
else()
  causalgan_add_folder(causalgan_base data/download libraries_absent)
  causalgan_add_folder(causalgan_base core zip_absent)
  causalgan_add_folder(causalgan_base data/parquet module_absent)
endif()
# These are in no unity group, so that the tests' stand-in for a GPU can take their place.
if(TARGET torch_cuda)
  target_sources(causalgan_lib
    PRIVATE engine/backend/cuda/gpu_cuda.cpp engine/backend/cuda/gpu_nccl.cpp
      engine/backend/cuda/cuda_launch.cu)
  set_target_properties(causalgan_lib PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None)
  target_include_directories(causalgan_lib SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(causalgan_lib PRIVATE CUDA::cudart ${NCCL_LIBRARY})
else()
  target_sources(causalgan_lib PRIVATE engine/backend/cuda/gpu_absent.cpp)
endif()

# In no unity group: Highway compiles them once for each instruction set.
target_sources(causalgan_lib
  PRIVATE engine/backend/cpu/simd.cpp engine/backend/cpu/winograd_transforms.cpp
    scm/mechanisms/kernels.cpp)

# Nor is this, as TorchScript's headers are slow to parse.
target_sources(causalgan_lib PRIVATE image/scores/script_features.cpp)

# Writes generated/OUTPUT, with {"name", "text"} for each of the files that follow.
function(causalgan_embed output)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE files)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(embedded "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    string(APPEND embedded "{\"${name}\", R\"file(${text})file\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/${output} CONTENT "@embedded@" @ONLY)
endfunction()
# The folder's own time tells of a new graph. CONFIGURE_DEPENDS would make every build look stale.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/graphs)
file(GLOB graphs RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/graphs/*.dot)
causalgan_embed(embedded_graphs.inc ${graphs})
causalgan_embed(embedded_manifests.inc data/celeba.json data/fashion-mnist.json data/mnist.json)

target_compile_definitions(causalgan_base PRIVATE CAUSALGAN_VERSION="${PROJECT_VERSION}")
# Through this link, lib/core/text.h is included as "causalgan/core/text.h".
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/include/causalgan SYMBOLIC)
target_include_directories(causalgan_base
  PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(causalgan_base SYSTEM
  PRIVATE ${EXIF_INCLUDE_DIR} ${FREEXL_INCLUDE_DIR} ${SODIUM_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})
target_link_libraries(causalgan_base
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Boost::graph DCMTK::dcmimage DCMTK::dcmjpeg DCMTK::dcmjpls libjpeg-turbo::turbojpeg
    nlohmann_json::nlohmann_json openjp2 PNG::PNG pugixml::pugixml TIFF::TIFF WebP::webp
    WebP::webpdemux ZLIB::ZLIB ${EXIF_LIBRARY} ${FREEXL_LIBRARY} ${SODIUM_LIBRARY}
    ${UTF8PROC_LIBRARY})
if(ICONV_LIBRARY)
  target_link_libraries(causalgan_base PRIVATE ${ICONV_LIBRARY})
endif()

target_include_directories(causalgan_lib SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
target_compile_definitions(causalgan_lib
  PRIVATE CAUSALGAN_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_link_libraries(causalgan_lib
  PUBLIC causalgan_base hwy::hwy torch
  PRIVATE Boost::headers Fontconfig::Fontconfig Freetype::Freetype nlohmann_json::nlohmann_json
    ${CMAKE_DL_LIBS})

target_compile_features(causalgan_base PUBLIC cxx_std_20)
set_target_properties(causalgan_base PROPERTIES EXPORT_NAME base)
get_directory_property(link_options LINK_OPTIONS)
target_link_options(causalgan_lib INTERFACE "$<INSTALL_INTERFACE:${link_options}>")
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/causalgan)
install(TARGETS causalgan_base causalgan_lib EXPORT targets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES causalgan.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/causalgan)
install(EXPORT targets NAMESPACE causalgan:: DESTINATION ${package_folder})
include(CMakePackageConfigHelpers)
configure_file(causalganConfig.cmake.in causalganConfig.cmake @ONLY)
write_basic_package_version_file(causalganConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/causalganConfig.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/causalganConfigVersion.cmake DESTINATION ${package_folder})
