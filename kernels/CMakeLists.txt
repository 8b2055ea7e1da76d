foreach(name cavity cloth dam_break nbody worlds)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cu ${name}/*.cpp)
  add_library(${name}_physics STATIC ${sources})
endforeach()
target_link_libraries(nbody_physics PRIVATE nbody_tree)
# CMake 3.25 would link the device code here as well as in the program.
set_target_properties(nbody_physics PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS OFF)

# Only the tree is built as relocatable device code, which can slow other kernels.
add_library(nbody_tree STATIC nbody/tree/tree.cu)
muda_like_enable_device_launch(nbody_tree)
