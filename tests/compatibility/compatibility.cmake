# Programs written against earlier releases. They are frozen, so a checksum guards their text.
foreach(release release_1 release_2)
  file(GLOB sources CONFIGURE_DEPENDS compatibility/${release}/*.cu compatibility/${release}/*.cpp)
  add_executable(${release} ${sources})
  add_gpu_test(compatibility/${release} "${on_gpu}" $<TARGET_FILE:${release}>)
endforeach()
muda_like_enable_device_launch(release_1)
add_test(NAME compatibility/frozen COMMAND sha256sum --check --quiet frozen.sha256
  WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}")
