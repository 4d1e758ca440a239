#include "ptycho/model/shared_sums.hpp"

namespace beamcl::ptycho {

SharedSums::SharedSums(Device& device, const Program& program, Overlaps overlaps, std::size_t plane,
                       bool syncs_rarely)
    : device_(device),
      overlaps_(std::move(overlaps)),
      plane_(plane),
      syncs_rarely_(syncs_rarely),
      pack_(program.kernel("pack_shared")),
      unpack_(program.kernel("unpack_shared")),
      keep_(program.kernel("keep_shared")),
      pixels_(device.allocate_copy(pixels())),
      packed_(device.allocate(3 * pixels().size() * sizeof(float))),
      agreed_(syncs_rarely ? device.allocate(pixels().size() * sizeof(cl_float2)) : Buffer()),
      queue_(device),
      on_host_(queue_.handle(), device.allocate_on_host(packed_.bytes())) {}

void SharedSums::start(const Buffer& sums) {
  pack_(grid(), sums, plane_, pixels_, pixels().size(), packed_);
  arrival_ = queue_.download(packed_, on_host_.data(), packed_.bytes(), device_.mark());
}

void SharedSums::finish(Communicator& ranks, const Buffer& sums, const Buffer& values) {
  check(clFlush(device_.queue()), "start kernels");
  wait_for(arrival_);
  ranks.sum({static_cast<float*>(on_host_.data()), 3 * pixels().size()}, overlaps_.parts);
  device_.wait_for(queue_.upload(on_host_.data(), packed_, packed_.bytes(), {}));
  unpack_(grid(), packed_, pixels_, pixels().size(), sums, plane_, syncs_rarely_, agreed_, values);
}

void SharedSums::agree_on(const Buffer& values) {
  if (syncs_rarely_) keep_(grid(), values, pixels_, pixels().size(), agreed_);
}

}  // namespace beamcl::ptycho
