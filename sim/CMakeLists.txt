# Each stage uses only those before it.
foreach(stage IN ITEMS program infer graph engine fabric what_if replay predict analysis advise compare choice sweep
                       placement locality spark report library cli python)
  add_subdirectory(${stage})
endforeach()
