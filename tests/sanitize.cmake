# The entries of `tools/test --sanitize`. docs/architecture.md says what each check leaves out.
set(every_check memcheck ordering racecheck synccheck)
set(memcheck_flags --tool memcheck --track-stream-ordered-races no)
set(ordering_flags --tool memcheck --track-stream-ordered-races all)
set(racecheck_flags --tool racecheck)
set(synccheck_flags --tool synccheck)
# These have no case without a loop.
set(only_loops graph/loops.cu kernels/cavity.cpp kernels/cloth.cpp kernels/dam_break.cpp)

function(add_sanitized check name)
  # The tests make CUDA calls fail on purpose, and NCCL's own kernels are slow to instrument.
  add_test(NAME ${check}:${name} CONFIGURATIONS Sanitize COMMAND compute-sanitizer ${${check}_flags}
    --error-exitcode 1 --report-api-errors no --kernel-name-exclude kns=nccl ${ARGN})
  set(environment MUDA_LIKE_SANITIZED=1)
  if(NOT check STREQUAL memcheck)
    list(APPEND environment MUDA_LIKE_NO_LOOPS=1)
  endif()
  set_tests_properties(${check}:${name} PROPERTIES LABELS sanitize TIMEOUT 300 RESOURCE_LOCK gpu
    ENVIRONMENT "${environment}")
endfunction()

# For a doctest program.
function(add_sanitized_cases name checks)
  foreach(check IN LISTS checks)
    if(check STREQUAL memcheck)
      add_sanitized(${check} ${name} ${ARGN} --test-suite-exclude=*large,faults)
    elseif(NOT name IN_LIST only_loops)
      add_sanitized(${check} ${name} ${ARGN} --test-suite-exclude=*large,faults,*loops)
    endif()
  endforeach()
endfunction()
