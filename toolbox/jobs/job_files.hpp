// A plugin's inputs, from the files that its options name.
#pragma once

#include "io/series/image_series.hpp"
#include "jobs/whole_files.hpp"

namespace beamcl {

// Gives a file's array, and adds the files behind it to the job's sources.
using InputReader = Array (*)(const std::string& source, Job& job, const Log& log);

// An array file or, if it is named as text (.txt, .dat, .csv), a list of numbers.
Array read_array_input(const std::string& source, Job& job, const Log& log);
// Likewise, but a detector's master file gives its pixel mask.
Array read_mask_input(const std::string& source, Job& job, const Log& log);
// An array file, or text with any ending. Text whose header says radians sets that setting.
Array read_angles_input(const std::string& source, Job& job, const Log& log);
// Likewise, for a plugin that may have no such setting.
Array read_plain_angles_input(const std::string& source, Job& job, const Log& log);
// An array file, or text with any ending.
Array read_monitor_input(const std::string& source, Job& job, const Log& log);
// Fit2D's.
Array read_spline_input(const std::string& source, Job& job, const Log& log);

// An option that names a file for the input of the same name.
struct FileField {
  std::string name;
  std::string help;
  // Null if the plugin opens the file itself.
  InputReader read = read_array_input;
};
using FileFields = std::vector<FileField>;

std::vector<Field> fields_of(const FileFields& files);
// Those for the inputs of a Distortion.
FileFields distortion_files();
// Reads each of these files that the options name.
void read_input_files(const FileFields& files, const Settings& options, Job& job, const Log& log);
// Opens images as the stack `name`. Folders leave out the files that the job has read already.
ImageSeries open_stack(const std::string& name, const std::vector<std::string>& inputs,
                       const Log& log, Job& job);
// Keeps open_detector_frames from using a master's masks.
Field ignore_file_mask_field();
// Those of the files, and that one.
std::vector<Field> detector_fields_of(const FileFields& files);
// Opens images as the stack "frames". If the first file is an NXmx master, its masks join the
// job's, and its saturation value counts unless the job has one.
ImageSeries open_detector_frames(const FileRunRequest& request, Job& job);
// The same for the stack that the job has, from these of its files.
void use_masters(const FileRunRequest& request, std::span<const std::filesystem::path> files,
                 Job& job, IfCut if_cut);
// For plain arrays: the command's input is `first`, and the options name the others.
Load load_arrays(const FileField& first, const FileFields& others);

}  // namespace beamcl
