cmake_minimum_required(VERSION 3.25)
project(clang_consumer LANGUAGES CXX CUDA)

add_subdirectory(../../.. muda_like)
add_executable(heat ../../../samples/heat.cu)
target_link_libraries(heat PRIVATE muda_like::muda_like)
add_executable(portable portable.cu)
target_link_libraries(portable PRIVATE muda_like::openmp)
