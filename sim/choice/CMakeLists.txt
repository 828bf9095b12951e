# The table of instance types is compiled in, so that the program needs no files beside it.
set(table_file ${PROJECT_SOURCE_DIR}/configs/instance_types.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table_file})
file(READ ${table_file} table)
file(CONFIGURE OUTPUT instance_types.inc CONTENT "R\"table(@table@)table\"\n" @ONLY)

linkcast_stage(choice USES predict)
target_include_directories(linkcast_choice PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(linkcast_choice PRIVATE Boost::headers)
