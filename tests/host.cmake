# The library's host logic, against the stand-in runtime and under sanitizers.
function(add_host_suite target sanitizers)
  add_executable(${target} support/stand_in/graphs.cpp support/stand_in/runtime.cpp)
  add_unit(${target} all ${ARGN})
  set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY None CUDA_ARCHITECTURES 90-virtual)
  target_link_libraries(${target} PRIVATE test_main)
  foreach(sanitizer IN LISTS sanitizers)
    set(flags -fsanitize=${sanitizer},-fno-sanitize-recover=all)
    string(REPLACE "," ";" plain_flags ${flags})
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${flags}>
      "$<$<COMPILE_LANGUAGE:CXX>:${plain_flags}>")
    target_link_options(${target} PRIVATE -fsanitize=${sanitizer})
  endforeach()
  foreach(source IN LISTS ARGN)
    # The sanitizers of g++ 12 and 13 can crash under the address randomization of newer kernels.
    add_test(NAME ${target}:${source}
      COMMAND setarch -R $<TARGET_FILE:${target}> --source-file=*/tests/${source})
    set_tests_properties(${target}:${source} PROPERTIES TIMEOUT 300)
  endforeach()
endfunction()

add_host_suite(host_tests "address;undefined" runtime/errors.host.cu runtime/injection.host.cu
  stream/ownership.host.cu memory/allocation.host.cu memory/buffers.host.cu memory/views.host.cu launch/kernel.host.cu launch/allocations.host.cu
  graph/graph.host.cu graph/recording.host.cu runtime/call_sites.host.cu)
add_host_suite(thread_tests thread runtime/errors.host.cu)
