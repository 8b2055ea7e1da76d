function(add_sanitizers target sanitizers)
  foreach(sanitizer IN LISTS sanitizers)
    set(flags -fsanitize=${sanitizer},-fno-sanitize-recover=all)
    string(REPLACE "," ";" plain_flags ${flags})
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${flags}>
      "$<$<COMPILE_LANGUAGE:CXX>:${plain_flags}>")
    target_link_options(${target} PRIVATE -fsanitize=${sanitizer})
  endforeach()
endfunction()

# Adds the sources to a program that needs no GPU, as one translation unit and a test for each.
function(add_host_unit target name)
  add_unit(${target} ${name} ${ARGN})
  foreach(source IN LISTS ARGN)
    # The sanitizers of g++ 12 and 13 can crash under the address randomization of newer kernels.
    add_test(NAME ${target}:${source}
      COMMAND setarch -R $<TARGET_FILE:${target}> --source-file=*/tests/${source})
    set_tests_properties(${target}:${source} PROPERTIES TIMEOUT 300
      ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
  endforeach()
endfunction()

function(add_host_program target sanitizers)
  add_executable(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES 90-virtual)
  target_link_libraries(${target} PRIVATE test_main)
  add_sanitizers(${target} "${sanitizers}")
endfunction()

# The library's host logic, against the stand-in runtime.
function(add_stand_in_suite target sanitizers)
  add_host_program(${target} "${sanitizers}" support/stand_in/graphs.cpp support/stand_in/runtime.cpp)
  set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY None)
  add_host_unit(${target} all ${ARGN})
endfunction()

add_stand_in_suite(host_tests "address;undefined" runtime/errors.host.cu runtime/injection.host.cu
  stream/ownership.host.cu memory/allocation.host.cu memory/buffers.host.cu memory/views.host.cu
  launch/kernel.host.cu launch/allocations.host.cu graph/graph.host.cu graph/recording.host.cu
  runtime/call_sites.host.cu runtime/systems.host.cu memory/graph_memory.host.cu
  steps/device_memory.host.cu steps/shapes.host.cu)
add_stand_in_suite(thread_tests thread runtime/errors.host.cu)

# The steps themselves, by on_host.
set(meaning meaning/loops.cu meaning/uneven.cu meaning/timed.cu)
set(edges meaning/ranges.cu meaning/numbers.cu meaning/layouts.cu)
add_host_program(on_host_tests "address;undefined")
target_compile_definitions(on_host_tests PRIVATE ON_HOST)
add_host_unit(on_host_tests steps ${meaning} meaning/counted.cu host/on_host.cu)
add_host_unit(on_host_tests random host/random_programs.cu ${edges})
