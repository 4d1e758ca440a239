# The C++ layers, from the bottom up. docs/developing/architecture.md says what each holds.
beamcl_add_layer(base)
target_include_directories(beamcl_base PUBLIC . include)
target_compile_definitions(beamcl_base PRIVATE BEAMCL_VERSION="${PROJECT_VERSION}")
target_link_libraries(beamcl_base PUBLIC ${FMT_TARGET} Threads::Threads)

beamcl_add_layer(ranks USES base)

beamcl_add_layer(physics USES base)
target_include_directories(beamcl_physics SYSTEM PRIVATE ${XRAYLIB_INCLUDE_DIR})
target_link_libraries(beamcl_physics PRIVATE ${XRAYLIB_LIBRARY})

beamcl_add_layer(io USES base physics)
target_include_directories(beamcl_io SYSTEM PRIVATE ${LZ4_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR}
                                                    ${MD_INCLUDE_DIR} ${ZIP_INCLUDE_DIR} ${LZF_INCLUDE_DIR}
                                                    ${ZMQ_INCLUDE_DIR} ${CBOR_INCLUDE_DIR})
target_link_libraries(
  beamcl_io PUBLIC HDF5::HDF5
  PRIVATE Iconv::Iconv PNG::PNG TIFF::TIFF ZLIB::ZLIB ${LZ4_LIBRARY} ${ZSTD_LIBRARY} ${MD_LIBRARY}
          ${ZIP_LIBRARY} ${LZF_LIBRARY} ${CMAKE_DL_LIBS} resolv nlohmann_json::nlohmann_json
          pugixml::pugixml ${ZMQ_LIBRARY} ${CBOR_LIBRARY})

beamcl_add_layer(beamline USES base physics io)
target_include_directories(beamcl_beamline SYSTEM PRIVATE ${TOML_INCLUDE_DIR})

beamcl_add_layer(plot USES base)
target_compile_definitions(beamcl_plot PRIVATE BEAMCL_FONT_FILE="${FONT_FILE}")
target_link_libraries(beamcl_plot PRIVATE PNG::PNG Freetype::Freetype)

beamcl_add_layer(device USES c base ranks)
target_link_libraries(beamcl_device PRIVATE ${CMAKE_DL_LIBS})

beamcl_add_layer(ops USES base ranks physics device)
foreach(library VKFFT CLFFT)
  target_compile_definitions(beamcl_ops PRIVATE BEAMCL_HAS_${library}=$<BOOL:${${library}_INCLUDE_DIR}>)
  if(${library}_INCLUDE_DIR)
    target_include_directories(beamcl_ops SYSTEM PRIVATE ${${library}_INCLUDE_DIR})
  endif()
endforeach()
target_link_libraries(beamcl_ops PRIVATE ${CMAKE_DL_LIBS})
# VkFFT only prints kernel source: optimising it costs minutes and gains nothing.
set_source_files_properties(ops/fft/fft_vkfft.cpp PROPERTIES COMPILE_OPTIONS "-O0;-w")

beamcl_add_layer(plugin USES base ranks physics device ops)
beamcl_add_layer(jobs USES base ranks io device plugin)

beamcl_add_layer(extension USES base io plot device plugin jobs)
target_link_libraries(beamcl_extension PRIVATE ${CMAKE_DL_LIBS})
