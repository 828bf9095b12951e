if(TARGET linkcast_python)
  linkcast_python_tests(python ENVIRONMENT
    LINKCAST=$<TARGET_FILE:linkcast> PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/cli)
elseif(LINKCAST_PYTHON AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  add_test(NAME python_package COMMAND sh -c "echo The Python package was not built: it needs nanobind and Python.h; false")
endif()
