# Programs that load shared libraries. Each pair of libraries is linked from one object file.
function(add_library_pair name source)
  add_library(${name}_code OBJECT ${source})
  target_link_libraries(${name}_code PRIVATE doctest::doctest)
  target_compile_definitions(${name}_code PRIVATE DOCTEST_CONFIG_DISABLE)
  set_target_properties(${name}_code PROPERTIES POSITION_INDEPENDENT_CODE ON ${ARGN})
  foreach(copy a b)
    add_library(${name}_${copy} MODULE $<TARGET_OBJECTS:${name}_code>)
    set_target_properties(${name}_${copy} PROPERTIES LINKER_LANGUAGE CUDA
      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  endforeach()
endfunction()

function(add_loading_test target source tools)
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE test_main)
  set_target_properties(${target} PROPERTIES BUILD_RPATH "$ORIGIN")
  add_gpu_test(${source} ${target} --needs-gpu)
  add_sanitized_cases(${source} "${tools}" $<TARGET_FILE:${target}> --needs-gpu)
endfunction()

add_library_pair(plugin builds/plugin.cu CUDA_VISIBILITY_PRESET hidden)
add_loading_test(plugin_tests builds/plugins.cpp memcheck)

add_executable(debug_build builds/debug.rdc.cu)
target_compile_options(debug_build PRIVATE -G)
muda_like_enable_device_launch(debug_build)
add_gpu_program(builds/debug.rdc.cu debug_build)
