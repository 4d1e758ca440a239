#include "jobs/stack_file.hpp"

#include "base/elements.hpp"

namespace beamcl {

StackFile::StackFile(const OutputFile& output, Layout layout)
    : layout_(std::move(layout)), draft_(output) {
  draft_.require_room(layout_.count * element_count(layout_.shape) *
                      element_bytes(layout_.format.dtype));
  if (!is_hdf5_name(output.path())) {
    plain_ = make_frame_writer(draft_, output.path().extension(), layout_.shape, layout_.count,
                               layout_.format);
    return;
  }
  nexus_ =
      std::make_unique<NexusWriter>(draft_, layout_.plugin, layout_.format_version, layout_.group);
  const std::string group = "/entry/" + layout_.group;
  nexus_->add_class(group, "NXdata");
  nexus_->set_attribute(group, "signal", "data");
  nexus_->set_text_list(group, "axes", {".", ".", "."});
}

void StackFile::add(const std::string& name, const Array& array, const std::string& units) {
  if (nexus_) nexus_->write("/entry/" + layout_.group + "/" + name, array, units);
}

void StackFile::append(const Array& images) {
  plain_ ? plain_->append(images)
         : nexus_->append("/entry/" + layout_.group + "/data", images, layout_.units);
  draft_.start_flush();
}

std::string StackFile::finish(const Provenance& provenance, const Settings& figures) {
  if (nexus_) nexus_->add_process(provenance, figures);
  plain_ ? plain_->finish(provenance.is_partial) : nexus_->close();
  return draft_.publish(provenance.placing);
}

}  // namespace beamcl
