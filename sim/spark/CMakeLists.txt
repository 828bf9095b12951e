linkcast_stage(spark USES sweep)
target_link_libraries(linkcast_spark PRIVATE simdjson::simdjson)
