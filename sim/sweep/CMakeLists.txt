linkcast_stage(sweep USES analysis choice)
target_link_libraries(linkcast_sweep PRIVATE Eigen3::Eigen ZLIB::ZLIB)
