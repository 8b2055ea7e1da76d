# The Python sample, installed by pip into the build folder.
set(site "${PROJECT_BINARY_DIR}/python")
set(pytest python3 -B -m pytest -q -p no:cacheprovider)
add_test(NAME python:installs COMMAND "${CMAKE_CURRENT_LIST_DIR}/install.sh" "${site}")
add_test(NAME python:host COMMAND ${pytest} "${CMAKE_CURRENT_LIST_DIR}/test_host.py")
add_gpu_test(python:gpu "${CMAKE_CURRENT_LIST_DIR}/on_gpu.sh" ${pytest} "${CMAKE_CURRENT_LIST_DIR}/test_gpu.py")
set_tests_properties(python:installs PROPERTIES FIXTURES_SETUP python
  ENVIRONMENT "CUDACXX=${CMAKE_CUDA_COMPILER}")
set_tests_properties(python:host python:gpu PROPERTIES FIXTURES_REQUIRED python
  ENVIRONMENT "PYTHONPATH=${site}")
