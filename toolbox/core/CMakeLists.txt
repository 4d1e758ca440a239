beamcl_add_layer(
  core
  SOURCES array.cpp communicator.cpp conveyor.cpp definition.cpp device.cpp device_choice.cpp
          fields.cpp frame_source.cpp frame_views.cpp
          host_memory.cpp large_vector.cpp memo.cpp parallel.cpp partition.cpp pinned_memory.cpp plugin.cpp
          profiler.cpp program.cpp quirks.cpp relay.cpp staging.cpp streaming_copy.cpp text.cpp
          transfer_queue.cpp uploader.cpp)
target_include_directories(beamcl_core PUBLIC include)
target_compile_definitions(beamcl_core PRIVATE BEAMCL_VERSION="${PROJECT_VERSION}")
target_link_libraries(beamcl_core PUBLIC bcl fmt::fmt Threads::Threads)
