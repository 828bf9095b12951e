linkcast_stage(locality USES placement)
target_link_libraries(linkcast_locality PRIVATE simdjson::simdjson)
