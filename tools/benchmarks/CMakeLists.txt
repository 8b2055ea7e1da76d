# Only this unit is built as relocatable device code, which can slow other kernels.
add_library(bench_device_launches STATIC device_launches.rdc.cu)
muda_like_enable_device_launch(bench_device_launches)

add_executable(bench main.cpp algorithms.cu boxes.cu build_time.cpp chains.cu checked.cu counted.cu
  host.cu hydro.cu launches.cu loops.cu memory.cu molecules.cu multigrid.cu physics.cpp shapes.cu
  soak.cu soft_body.cu solver.cu sparse.cu worlds.cu)
target_link_libraries(bench PRIVATE bench_device_launches CLI11::CLI11 $<TARGET_NAME_IF_EXISTS:CUDA::cusparse>
  cavity_physics cloth_physics dam_break_physics multigrid_physics nbody_physics soft_body_physics)
set_source_files_properties(build_time.cpp PROPERTIES COMPILE_DEFINITIONS
  "NVCC=\"${CMAKE_CUDA_COMPILER}\";ROOT=\"${PROJECT_SOURCE_DIR}\"")
