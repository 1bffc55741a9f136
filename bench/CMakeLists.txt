find_package(benchmark CONFIG REQUIRED)

# The benchmarks borrow a few of the tests' helpers.
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests)

add_executable(causalgan_bench)
causalgan_add_folder(causalgan_bench speed trace worker workload)
target_link_libraries(causalgan_bench
  PRIVATE causalgan::causalgan CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(causalgan_layers layers_bench.cpp)
target_link_libraries(causalgan_layers PRIVATE causalgan::causalgan benchmark::benchmark)

add_executable(causalgan_audit privacy_audit.cpp)
target_link_libraries(causalgan_audit PRIVATE causalgan::causalgan)
