#include "hdf5_writer.hpp"

#include <atomic>

#include "hdf5_handle.hpp"

namespace beamcl {
namespace {

const std::string failure = "cannot build an HDF5 file";

// Values in memory, as the library wants them described.
struct Content {
  Hdf5Handle type;
  Shape shape;
  const void* data;

  Hdf5Handle space() const {
    const std::vector<hsize_t> lengths(shape.begin(), shape.end());
    return {H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr), failure};
  }
};

Hdf5Handle text_type() {
  Hdf5Handle type(H5Tcopy(H5T_C_S1), failure);
  check_hdf5(H5Tset_size(type.get(), H5T_VARIABLE), failure);
  check_hdf5(H5Tset_cset(type.get(), H5T_CSET_UTF8), failure);
  return type;
}

template <class Action>
void with_content(const Value& value, const Action& action) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    const char* characters = text->c_str();
    action(Content{text_type(), {}, &characters});
  } else if (const auto* real = std::get_if<double>(&value)) {
    action(Content{memory_type(DType::float64), {}, real});
  } else if (std::holds_alternative<bool>(value)) {
    action(Content{memory_type(DType::uint8), {}, &std::get<bool>(value)});
  } else {
    action(Content{memory_type(DType::int64), {}, &std::get<std::int64_t>(value)});
  }
}

void write_dataset(hid_t file, hid_t with_parents, const std::string& path,
                   const Content& content) {
  const Hdf5Handle dataset(H5Dcreate2(file, path.c_str(), content.type.get(), content.space().get(),
                                      with_parents, H5P_DEFAULT, H5P_DEFAULT),
                           failure);
  check_hdf5(
      H5Dwrite(dataset.get(), content.type.get(), H5S_ALL, H5S_ALL, H5P_DEFAULT, content.data),
      failure);
}

void write_attribute(hid_t file, const std::string& path, const std::string& name,
                     const Content& content) {
  const Hdf5Handle object(H5Oopen(file, path.c_str(), H5P_DEFAULT), failure);
  const Hdf5Handle attribute(H5Acreate2(object.get(), name.c_str(), content.type.get(),
                                        content.space().get(), H5P_DEFAULT, H5P_DEFAULT),
                             failure);
  check_hdf5(H5Awrite(attribute.get(), content.type.get(), content.data), failure);
}

}  // namespace

Hdf5Writer::Hdf5Writer() {
  // The library tells files in memory apart by name.
  static std::atomic<std::size_t> made = 0;
  const std::string name = "/beamcl in memory/" + std::to_string(made++);
  silence_hdf5();
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS), failure);
  check_hdf5(H5Pset_fapl_core(access.get(), 1 << 20, false), failure);
  file_ = std::make_shared<Hdf5Handle>(
      H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.get()), failure);
  with_parents_ = std::make_shared<Hdf5Handle>(H5Pcreate(H5P_LINK_CREATE), failure);
  check_hdf5(H5Pset_create_intermediate_group(with_parents_->get(), 1), failure);
}

void Hdf5Writer::write(const std::string& path, const Array& array, const std::string& units) {
  write_dataset(file_->get(), with_parents_->get(), path,
                {memory_type(array.dtype()), array.shape(), array.data()});
  if (!units.empty()) set_attribute(path, "units", units);
}

void Hdf5Writer::write(const std::string& path, const Value& value, const std::string& units) {
  with_content(value, [&](const Content& content) {
    write_dataset(file_->get(), with_parents_->get(), path, content);
  });
  if (!units.empty()) set_attribute(path, "units", units);
}

void Hdf5Writer::link(const std::string& path, const std::string& target) {
  check_hdf5(
      H5Lcreate_soft(target.c_str(), file_->get(), path.c_str(), with_parents_->get(), H5P_DEFAULT),
      failure);
}

void Hdf5Writer::add_group(const std::string& path) {
  const Hdf5Handle group(
      H5Gcreate2(file_->get(), path.c_str(), with_parents_->get(), H5P_DEFAULT, H5P_DEFAULT),
      failure);
}

void Hdf5Writer::set_attribute(const std::string& path, const std::string& name,
                               const Value& value) {
  with_content(value,
               [&](const Content& content) { write_attribute(file_->get(), path, name, content); });
}

void Hdf5Writer::set_text_list(const std::string& path, const std::string& name,
                               const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  write_attribute(file_->get(), path, name, {text_type(), {texts.size()}, pointers.data()});
}

std::string Hdf5Writer::bytes() const {
  check_hdf5(H5Fflush(file_->get(), H5F_SCOPE_GLOBAL), failure);
  const ssize_t size = H5Fget_file_image(file_->get(), nullptr, 0);
  check_hdf5(size < 0 ? -1 : 0, failure);
  std::string image(static_cast<std::size_t>(size), '\0');
  check_hdf5(H5Fget_file_image(file_->get(), image.data(), image.size()) < 0 ? -1 : 0, failure);
  return image;
}

}  // namespace beamcl
