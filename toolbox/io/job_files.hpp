// A plugin's inputs, from the files that its options name.
#pragma once

#include "definition.hpp"

namespace beamcl {

// An option that names a file for the input of the same name.
Field file_field(const std::string& name, const std::string& help);
// Those for the inputs of a Distortion.
std::vector<Field> distortion_file_fields();

// Reads each option that is not empty: "spline" as a Fit2D spline, and any other as an array file
// or, if it is named as text (.txt, .dat, .csv), as a list of numbers.
void read_input_files(const Settings& options, Job& job);
// FileFront::load for plain arrays: the command's input is `first`, and the fields name the others.
decltype(FileFront::load) load_arrays(const std::string& first, const std::vector<Field>& fields);

}  // namespace beamcl
