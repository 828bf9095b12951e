linkcast_stage(placement USES sweep)
target_link_libraries(linkcast_placement PRIVATE Boost::headers ${METIS_LIBRARY} PkgConfig::cgraph simdjson::simdjson)
target_include_directories(linkcast_placement SYSTEM PRIVATE ${METIS_INCLUDE_DIR})
# These need METIS or Graphviz. Compiled apart from the rest, they stay out of linkcast-execute and linkcast-validate.
set_source_files_properties(bisection.cpp cut_graph.cpp dot.cpp graph_file.cpp graph_setup.cpp graph_sweep.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# So do the readers of recorded workflows, which need Graphviz or simdjson.
set_source_files_properties(paraver.cpp pycompss.cpp wfcommons.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
