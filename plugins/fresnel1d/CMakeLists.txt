beamcl_add_layer(
  fresnel1d
  SOURCES beamline.cpp definition.cpp device_waves.cpp files.cpp focus.cpp gold_waves.cpp
          layout.cpp material.cpp optics.cpp profile.cpp report.cpp simulation.cpp source.cpp table.cpp
  KERNELS beam_drift beam_intensity
  USES core ops io)
target_include_directories(beamcl_fresnel1d SYSTEM PRIVATE ${TOML_INCLUDE_DIR} ${XRAYLIB_INCLUDE_DIR})
target_link_libraries(beamcl_fresnel1d PRIVATE ${XRAYLIB_LIBRARY})
