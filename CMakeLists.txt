cmake_minimum_required(VERSION 3.25)
project(causalgan VERSION 0.3.0 LANGUAGES CXX)

option(CAUSALGAN_TESTS "Build the tests and benchmarks" OFF)
option(CAUSALGAN_DOWNLOADS "Download datasets, and read archives, xlsx, npz and Parquet, with libcurl, libarchive and Arrow" ON)
option(CAUSALGAN_UNITY "Compile each folder as one unit, which parses LibTorch far less often" ON)

set(CAUSALGAN_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(GNUInstallDirs)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(Threads REQUIRED)
# The driver compiles the kernels for a newer GPU when it first loads them.
set(TORCH_CUDA_ARCH_LIST "7.5;8.0;9.0+PTX" CACHE STRING "The GPUs to compile the fused kernels for")
find_package(Torch 2.10 REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS graph)
find_package(CLI11 2.6 CONFIG REQUIRED)
find_package(fmt 10 CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(nlohmann_json 3.12 CONFIG REQUIRED)
find_package(hwy 1.2 CONFIG REQUIRED)
find_package(libjpeg-turbo 3 CONFIG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(WebP REQUIRED)
find_package(DCMTK REQUIRED)
find_package(OpenJPEG REQUIRED)
find_package(Freetype REQUIRED)
find_package(Fontconfig REQUIRED)
find_package(ZLIB REQUIRED)
find_package(pugixml CONFIG REQUIRED)
# glibc has iconv built in. But where GNU libiconv is installed, as in conda, its header hides
# glibc's, so its library must be linked too. CMake's FindIconv overlooks that.
find_library(ICONV_LIBRARY iconv)
# The header alone is enough. cpp-httplib's CMake package would link the libraries for TLS.
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(EXIF_INCLUDE_DIR libexif/exif-data.h REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)
find_path(FREEXL_INCLUDE_DIR freexl.h REQUIRED)
find_library(FREEXL_LIBRARY freexl REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_path(SODIUM_INCLUDE_DIR sodium.h REQUIRED)
find_library(SODIUM_LIBRARY sodium REQUIRED)

if(CAUSALGAN_DOWNLOADS)
  find_package(CURL 7.87 REQUIRED)
  find_package(LibArchive 3 REQUIRED)
  # Arrow's own CMake package would look for the development files of all that it was built with.
  find_path(PARQUET_INCLUDE_DIR parquet/arrow/reader.h REQUIRED)
  find_library(PARQUET_LIBRARY parquet REQUIRED)
  find_library(ARROW_LIBRARY arrow REQUIRED)
endif()

if(TARGET torch_cuda)
  find_package(CUDAToolkit REQUIRED)
  # It must be the NCCL that LibTorch loads. A pip wheel has it beside itself.
  set(wheel_nccl ${TORCH_INSTALL_PREFIX}/../nvidia/nccl)
  find_path(NCCL_INCLUDE_DIR nccl.h PATHS ${wheel_nccl}/include NO_DEFAULT_PATH)
  find_library(NCCL_LIBRARY libnccl.so.2 PATHS ${wheel_nccl}/lib NO_DEFAULT_PATH)
  find_path(NCCL_INCLUDE_DIR nccl.h REQUIRED)
  find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 REQUIRED)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
if(CAUSALGAN_MPI)
  find_package(MPI 3 REQUIRED COMPONENTS CXX)
elseif(NOT DEFINED CAUSALGAN_MPI)
  find_package(MPI 3 COMPONENTS CXX)
endif()
option(CAUSALGAN_MPI "Train across processes; by default, if MPI is found" ${MPI_CXX_FOUND})

# Without errno, a loop with a square root can be vectorised.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-fno-math-errno>")
if(CAUSALGAN_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${CAUSALGAN_SANITIZE};-fno-sanitize-recover=all;-g1>")
  add_link_options(-fsanitize=${CAUSALGAN_SANITIZE})
endif()
if(LINUX)
  # RPATH, unlike RUNPATH, wins over another LibTorch on LD_LIBRARY_PATH.
  add_link_options(LINKER:--disable-new-dtags)
  # PyTorch's own builds export parts of std::filesystem that crash, so the real ones must be first.
  add_link_options(LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state)
endif()

# Adds the .cpp files of a folder to a target, as one unit of a unity build.
function(causalgan_add_folder target folder)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE files)
  list(TRANSFORM files APPEND .cpp)
  target_sources(${target} PRIVATE ${files})
  string(MAKE_C_IDENTIFIER ${folder} group)
  set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${group})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CAUSALGAN_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

add_subdirectory(lib)
add_subdirectory(app)
if(CAUSALGAN_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
