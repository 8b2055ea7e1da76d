foreach(name cavity cloth dam_break nbody soft_body worlds)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cu ${name}/*.cpp)
  add_library(${name}_physics STATIC ${sources})
endforeach()
