linkcast_stage(compare USES analysis)
