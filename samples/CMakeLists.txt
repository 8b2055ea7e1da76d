find_package(PNG REQUIRED)
add_library(front_end STATIC front_end/camera.cpp front_end/drawing.cpp
  front_end/front_end.cpp front_end/grains.cpp front_end/picture.cpp)
target_link_libraries(front_end PUBLIC CLI11::CLI11 physics_engine PRIVATE PNG::PNG CUDA::cudart_static)

foreach(name cavity cloth dam_break molecules mpm multigrid nbody soft_body worlds)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE front_end ${name}_physics)
endforeach()

foreach(name chain collisions heat quicksort)
  add_executable(${name} ${name}.cu)
endforeach()
muda_like_enable_device_launch(quicksort)

if(MPI_FOUND AND NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
  add_executable(sharded_nbody sharded_nbody.cu)
  target_include_directories(sharded_nbody SYSTEM PRIVATE "${NCCL_INCLUDE_DIR}")
  target_link_libraries(sharded_nbody PRIVATE MPI::MPI_CXX "${NCCL_LIBRARY}")
else()
  add_custom_target(sharded_nbody
    COMMAND ${CMAKE_COMMAND} -E echo "sharded_nbody needs MPI and NCCL" COMMAND false)
endif()
