linkcast_suite(cpp_library SOURCES library_test.cpp same_as_command_test.cpp LIBRARIES linkcast_shared Threads::Threads)
target_compile_definitions(test_cpp_library PRIVATE LINKCAST_COMMAND="$<TARGET_FILE:linkcast>")
add_dependencies(test_cpp_library linkcast linkcast-validate)
set_tests_properties(cpp_library PROPERTIES LABELS slow)

add_library(fake_driver MODULE fake_driver.cpp)
set_target_properties(fake_driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib/fake_driver)

set(environment
  LINKCAST=$<TARGET_FILE:linkcast> LINKCAST_HAS_CUDA=${LINKCAST_HAS_CUDA} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)

# Each of these rewrites the build folder's install_manifest.txt. They are left out under the sanitizers, whose
# programs nobody installs.
file(STRINGS install_test.py classes REGEX "^class [A-Za-z0-9_]+\\(")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS install_test.py)
list(TRANSFORM classes REPLACE "^class ([A-Za-z0-9_]+).*" "\\1")
foreach(class IN LISTS classes)
  string(TOLOWER ${class} name)
  add_test(NAME install_${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/install_test.py --verbose ${class})
  set_tests_properties(install_${name} PROPERTIES
    LABELS slow
    RESOURCE_LOCK install_manifest
    ENVIRONMENT "${environment}")
endforeach()
set_tests_properties(install_debian PROPERTIES SKIP_REGULAR_EXPRESSION "dpkg-dev is not installed")
set_tests_properties(install_clone PROPERTIES SKIP_REGULAR_EXPRESSION "not a git checkout built with Ninja")

# Its two classes share one build, which takes the objects of this one from ccache.
if(TARGET linkcast_python AND CCACHE AND EXISTS ${PROJECT_SOURCE_DIR}/.git)
  add_test(NAME install_pip COMMAND ${LINKCAST_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/wheel_test.py --verbose)
  set_tests_properties(install_pip PROPERTIES LABELS slow COST 100 ENVIRONMENT "${environment}")
endif()
add_test(NAME install_portable COMMAND ${LINKCAST_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/portable_test.py --verbose)
set_tests_properties(install_portable PROPERTIES
  LABELS slow ENVIRONMENT "${environment}" SKIP_REGULAR_EXPRESSION "LINKCAST_PACKAGES is not set")
