# What `cmake --install` and CPack put where. The programs find their files relative to themselves, so the layout under
# the prefix is fixed, and an installation can be moved.

# After `sudo cmake --install` this file is root's, and CPack and the tests could not write it again.
install(CODE "file(REMOVE [[${PROJECT_BINARY_DIR}/install_manifest.txt]])")

# Installs a folder under share/linkcast, and gives the build folder the same layout.
function(linkcast_share folder name)
  install(DIRECTORY ${folder}/ DESTINATION share/linkcast/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/linkcast)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/linkcast/${name} SYMBOLIC)
endfunction()

linkcast_share(configs/gpus gpus)
linkcast_share(configs/scenarios scenarios)
linkcast_share(configs/systems systems)
linkcast_share(sim/cli/completion completion)
linkcast_share(traces/samples samples)
install(FILES sim/cli/completion/linkcast.bash DESTINATION share/bash-completion/completions RENAME linkcast)
install(FILES sim/cli/completion/linkcast.zsh DESTINATION share/zsh/site-functions RENAME _linkcast)
install(FILES LICENSE README.md DESTINATION share/doc/linkcast)
install(DIRECTORY docs DESTINATION share/doc/linkcast)
if(LINKCAST_CONDA_ROOT)
  install(DIRECTORY ${LINKCAST_CONDA_ROOT}/notices/ DESTINATION share/doc/linkcast/third-party)
endif()

add_custom_target(linkcast_programs)
foreach(program IN ITEMS linkcast linkcast-calibrate linkcast-calibrate-cuda12 linkcast-capture linkcast-counters
                         linkcast-execute linkcast-validate)
  if(TARGET ${program})
    add_dependencies(linkcast_programs ${program})
    install(TARGETS ${program} RUNTIME_DEPENDENCY_SET linked DESTINATION bin)
  endif()
endforeach()
if(TARGET linkcast_capture)
  linkcast_finds_cupti(linkcast_capture)
  set_target_properties(linkcast_preload PROPERTIES INSTALL_RPATH "")
  add_dependencies(linkcast_programs linkcast_capture linkcast_preload)
  install(TARGETS linkcast_capture linkcast_preload DESTINATION lib)
endif()

# A wheel has the Python binding in place of the C++ library, and auditwheel bundles what it links.
if(SKBUILD)
  # nanobind holds robin-map, whose licence is only at the top of its headers.
  file(GLOB notices ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE
                    ${nanobind_DIR}/../ext/robin_map/include/tsl/robin_growth_policy.h)
  install(FILES ${notices} DESTINATION share/doc/linkcast/third-party/nanobind)
  return()
endif()

if(LINKCAST_CONDA_ROOT)
  # Every distribution has the excluded ones, as the manylinux policy lists them.
  install(RUNTIME_DEPENDENCY_SET linked DESTINATION lib/linkcast
          PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|dl|gcc_s|m|pthread|rt|stdc..|z))[.]so")
endif()

# The library is shared and its header stands alone, so the list of targets is the whole of the package's configuration.
include(CMakePackageConfigHelpers)
install(TARGETS linkcast_shared EXPORT linkcast LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY sim/library/linkcast DESTINATION include)
install(EXPORT linkcast NAMESPACE linkcast:: FILE linkcastConfig.cmake DESTINATION lib/cmake/linkcast)
write_basic_package_version_file(linkcastConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/linkcastConfigVersion.cmake DESTINATION lib/cmake/linkcast)

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME linkcast-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The linkcast authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Predicts how long a GPU program would take on another interconnect")
set(CPACK_PACKAGE_DESCRIPTION [[
linkcast replays a recording of a CUDA program on other PCIe and NVLink links.
That needs no GPU. Measuring a link and recording a program need one.]])
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/staged.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
if(TARGET linkcast_capture)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS cuda-cupti-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
endif()
include(CPack)
