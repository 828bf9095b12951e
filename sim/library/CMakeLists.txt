linkcast_stage(library USES report)
# These need METIS and Graphviz. Compiled apart from the rest, they stay out of linkcast-execute and linkcast-validate.
set_source_files_properties(block_orders.cpp settings.cpp task_graphs.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# liblinkcast.so: the installed header, linkcast/linkcast.hpp, over that stage.
add_library(linkcast_shared SHARED installed/recorded_run.cpp installed/sweeps.cpp
                                   installed/systems.cpp installed/task_graphs.cpp)
# Its structs may grow from one minor version to the next, so each has its own file name.
set_target_properties(linkcast_shared PROPERTIES
  OUTPUT_NAME linkcast EXPORT_NAME linkcast
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(linkcast_shared INTERFACE cxx_std_17)
target_include_directories(linkcast_shared PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(linkcast_shared PRIVATE linkcast_library)
target_link_options(linkcast_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(linkcast_shared PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
