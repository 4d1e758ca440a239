beamcl_add_layer(
  azint
  SOURCES corrections.cpp curves.cpp definition.cpp detector.cpp geometry.cpp integration.cpp
          layout.cpp load.cpp nxazint_file.cpp options.cpp stream.cpp text_files.cpp
  USES core ops io)
