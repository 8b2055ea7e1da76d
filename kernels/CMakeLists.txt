foreach(name cavity cloth dam_break nbody worlds)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cu ${name}/*.cpp)
  add_library(${name}_physics STATIC ${sources})
endforeach()
