cmake_minimum_required(VERSION 3.18)
project(sonopod VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Far-field noise, POD and DMD from a model recorded inside a CFD run")

option(SONOPOD_TESTS "Build the unit tests (needs cmocka)" OFF)
option(SONOPOD_SANITIZE "Build under ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE SONOPOD_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wvla -fno-math-errno -fno-trapping-math
                    -fno-semantic-interposition -ffp-contract=off -fopenmp-simd)
if(SONOPOD_SANITIZE)
  add_compile_options(-g -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
find_package(OpenMP REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(NUMERICS REQUIRED IMPORTED_TARGET openblas lapacke fftw3f fftw3 libzstd libxxhash)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
add_library(sonopod_objects OBJECT ${sources})
target_include_directories(sonopod_objects PUBLIC include src)
target_link_libraries(sonopod_objects PUBLIC PkgConfig::NUMERICS OpenMP::OpenMP_C m)

add_library(sonopod SHARED)
target_include_directories(sonopod PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(sonopod PRIVATE sonopod_objects)
target_link_options(sonopod PRIVATE -Wl,--no-undefined
                    -Wl,--version-script=${PROJECT_SOURCE_DIR}/src/exports.map)
set_target_properties(sonopod PROPERTIES SOVERSION 0)
install(TARGETS sonopod EXPORT sonopod INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)

add_subdirectory(cli)
add_subdirectory(python)
add_subdirectory(package)
if(SONOPOD_TESTS)
  enable_testing()
  add_subdirectory(../tests/unit unit)
  add_subdirectory(../tests/benchmark benchmark)
endif()
