add_library(causalgan_lib STATIC)
add_library(causalgan::causalgan ALIAS causalgan_lib)
set_target_properties(causalgan_lib PROPERTIES OUTPUT_NAME causalgan)

# A folder includes only those above it. The first four do not include LibTorch.
causalgan_add_folder(causalgan_lib core allocator files hash log text thread_team version)
causalgan_add_folder(causalgan_lib ranks ranks session)
causalgan_add_folder(causalgan_lib graph causal_graph declaration dot load_graph)
causalgan_add_folder(causalgan_lib data
  batch_plan cartoon dataset demo framing image image_files infer labels packed_images schema table)
causalgan_add_folder(causalgan_lib nn layers layout network parameter_group safetensors tensors)
causalgan_add_folder(causalgan_lib device devices reducer stream)
causalgan_add_folder(causalgan_lib towers faults recording_plan site tower towers)
causalgan_add_folder(causalgan_lib controller
  autograd_step controller fused_step model objective spline tensor_heads
  tile_controller tile_heads tile_mlp)
causalgan_add_folder(causalgan_lib gan causal_gan generator inputs label_loss networks)
causalgan_add_folder(causalgan_lib train checkpoints loop metrics)
causalgan_add_folder(causalgan_lib query example label_csv label_sampler query)
causalgan_add_folder(causalgan_lib report figures grid text_drawing)
causalgan_add_folder(causalgan_lib run
  agreement defaults describe placing plan record resume run_folder sampling training weights)
causalgan_add_folder(causalgan_lib doctor comparisons doctor installation specimens)

# An optional backend is a few files, and one that stands in for them.
if(CAUSALGAN_MPI)
  causalgan_add_folder(causalgan_lib ranks mpi_present)
  target_link_libraries(causalgan_lib PRIVATE MPI::MPI_CXX)
else()
  causalgan_add_folder(causalgan_lib ranks mpi_absent)
endif()
if(TARGET torch_cuda)
  causalgan_add_folder(causalgan_lib device gpu_cuda gpu_nccl)
  target_include_directories(causalgan_lib SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(causalgan_lib PRIVATE CUDA::cudart ${NCCL_LIBRARY})
else()
  causalgan_add_folder(causalgan_lib device gpu_absent)
endif()

# In no unity group: Highway compiles it once for each instruction set.
target_sources(causalgan_lib PRIVATE controller/kernels.cpp)

set(embedded "")
foreach(name big_causal_graph complete_big_causal_graph)
  set(file ${PROJECT_SOURCE_DIR}/graphs/${name}.dot)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  string(APPEND embedded "{\"${name}\", R\"dot(${text})dot\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/embedded_graphs.inc CONTENT "@embedded@" @ONLY)

target_compile_definitions(causalgan_lib PRIVATE CAUSALGAN_VERSION="${PROJECT_VERSION}"
  CAUSALGAN_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_include_directories(causalgan_lib
  PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(causalgan_lib SYSTEM PRIVATE ${SODIUM_INCLUDE_DIR})
target_link_libraries(causalgan_lib
  PUBLIC fmt::fmt hwy::hwy torch Threads::Threads
  PRIVATE Boost::graph libjpeg-turbo::turbojpeg nlohmann_json::nlohmann_json PNG::PNG ${SODIUM_LIBRARY})
