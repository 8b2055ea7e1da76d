cmake_minimum_required(VERSION 3.25)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75 80 90)
endif()
project(muda_like_sample LANGUAGES CXX CUDA)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
add_subdirectory(../.. muda_like)  # Your own project would use find_package or FetchContent.

nanobind_add_module(_kernels NOMINSIZE kernels.cu)
target_link_libraries(_kernels PRIVATE muda_like::openmp)
install(TARGETS _kernels LIBRARY DESTINATION muda_like_sample)
