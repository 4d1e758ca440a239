// The image formats other than HDF5.
#pragma once

#include "io/series/image_stack.hpp"

namespace beamcl {

enum class ImageFormat {
  unknown,
  bruker,
  cbf,
  edf,
  empad,
  fit2d_mask,
  ge,
  hdf5,
  mar345,
  merlin,
  npy,
  npz,
  oxford,
  png,
  smv,
  spe,
  tiff
};

// By content.
ImageFormat image_format(const InputFile& file);
// Reads headers only. Damage ends the list with a bad frame. Throws if the format is unknown.
ImageStacks open_image_file(const InputFile& file, ImageFormat format);

// Each adds the frames that it finds, and throws at the first that it cannot make out.
void add_cbf_frames(ImageStacks& stacks, const InputFile& file);
void add_edf_frames(ImageStacks& stacks, const InputFile& file);
void add_fit2d_mask(ImageStacks& stacks, const InputFile& file);
void add_npy_frames(ImageStacks& stacks, const InputFile& file);
// This one reads the whole array, which `name` may choose.
void add_npz_frames(ImageStacks& stacks, const InputFile& file, const std::string& name = "");
void add_png_frame(ImageStacks& stacks, const InputFile& file);
void add_tiff_frames(ImageStacks& stacks, const InputFile& file);

// The detector makers' own formats.
void add_bruker_frame(ImageStacks& stacks, const InputFile& file);
void add_empad_frames(ImageStacks& stacks, const InputFile& file);
void add_ge_frames(ImageStacks& stacks, const InputFile& file);
void add_mar345_frame(ImageStacks& stacks, const InputFile& file);
void add_merlin_frames(ImageStacks& stacks, const InputFile& file);
void add_oxford_frame(ImageStacks& stacks, const InputFile& file);
void add_smv_frame(ImageStacks& stacks, const InputFile& file);
void add_spe_frames(ImageStacks& stacks, const InputFile& file);
// Some firmware writes only zeros before its frames of 2048 x 2048.
bool has_blank_ge_header(const InputFile& file);
// Its raw frames have no header, so this goes by the name and the size.
bool is_empad(const InputFile& file);
bool is_spe(const InputFile& file);

}  // namespace beamcl
