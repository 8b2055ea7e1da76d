# Programs written against earlier releases. They are frozen, so a checksum guards their text.
file(GLOB sources CONFIGURE_DEPENDS compatibility/release_1/*.cu compatibility/release_1/*.cpp)
add_executable(release_1 ${sources})
muda_like_enable_device_launch(release_1)
add_gpu_test(compatibility/release_1 "${on_gpu}" $<TARGET_FILE:release_1>)
add_test(NAME compatibility/frozen COMMAND sha256sum --check --quiet frozen.sha256
  WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}")
