# The Python package: linkcast/, and the extension linkcast._core over sim/library. PYTHONPATH=build/python imports it.

option(LINKCAST_PYTHON "Build the Python package if Python's headers and nanobind are present" ON)
set(LINKCAST_PYTHON_DESTINATION linkcast CACHE STRING "The package's folder under the prefix, in a wheel's build")
# An ordinary interpreter cannot load code that needs a sanitizer's runtime.
if(NOT LINKCAST_PYTHON OR CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  return()
endif()

if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG QUIET HINTS ${nanobind_folder})
endif()
if(NOT nanobind_FOUND AND SKBUILD)
  message(FATAL_ERROR "The Python package needs nanobind and the headers of Python 3.10 or later")
elseif(NOT nanobind_FOUND)
  message(STATUS "Without Python's headers and nanobind, the Python package is not built")
  return()
endif()

# The project's warnings are not for nanobind's own sources.
get_directory_property(warnings COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-w;$<$<CONFIG:Release>:-O1>")
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(linkcast_python STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN linkcast ${sources})
get_target_property(options linkcast_python COMPILE_OPTIONS)
list(REMOVE_ITEM options -w)
set_target_properties(linkcast_python PROPERTIES COMPILE_OPTIONS "${warnings};${options}")

set(package ${PROJECT_BINARY_DIR}/python/linkcast)
set_target_properties(linkcast_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(linkcast_python PRIVATE LINKCAST_VERSION="${PROJECT_VERSION}")
target_link_libraries(linkcast_python PRIVATE linkcast_library)
target_include_directories(linkcast_python PRIVATE ${PROJECT_SOURCE_DIR}/sim/library)
# PyTorch and TensorFlow bring their own protobuf, fmt and SQLite into the process. Ours must not meet theirs.
target_link_options(linkcast_python PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# The package's folder is a prefix, as in a wheel.
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/linkcast linkcast/*.py* linkcast/py.typed)
foreach(entry IN LISTS entries ITEMS results)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/linkcast/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
foreach(folder IN ITEMS bin lib share)
  file(CREATE_LINK ../../${folder} ${package}/${folder} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS linkcast_python DESTINATION ${LINKCAST_PYTHON_DESTINATION} COMPONENT python)
  install(DIRECTORY linkcast/ DESTINATION ${LINKCAST_PYTHON_DESTINATION} COMPONENT python PATTERN __pycache__ EXCLUDE)
endif()
