# Settings for the project's own programs. Consumers see none of this.
include(FetchContent)
find_package(CUDAToolkit REQUIRED)
find_package(Threads REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(NCCL_LIBRARY nccl HINTS "${CUDAToolkit_LIBRARY_DIR}")

FetchContent_Declare(CLI11 GIT_REPOSITORY https://github.com/CLIUtils/CLI11 GIT_TAG v2.4.2
  SYSTEM FIND_PACKAGE_ARGS CONFIG)
FetchContent_MakeAvailable(CLI11)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# The headers of an imported target would count as system headers, and hide their warnings.
set_target_properties(muda_like::muda_like PROPERTIES SYSTEM OFF)
include_directories(SYSTEM ${CUDAToolkit_INCLUDE_DIRS})
link_libraries(muda_like::muda_like Threads::Threads)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Wall,-Wextra,-Wshadow,-Werror>"
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wpedantic;-Werror>")
