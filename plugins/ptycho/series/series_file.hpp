// A series from its files, and to its output. docs/ptychography/ptycho-series.md describes the
// layout.
#pragma once

#include "io/hdf5/hdf5_reader.hpp"
#include "ptycho/series/series.hpp"

namespace beamcl::ptycho {

// Whether the inputs are scans, rather than the parts of one.
bool is_series(const FileRunRequest& request);
// The job's inputs are those of the first scan that can be read.
Job open_series(const FileRunRequest& request);

// All projections on one canvas, with a list for each of their figures.
Result series_result(const Series& series, const std::vector<Projection>& projections, double pixel,
                     const Projection& latest);
bool is_of_series(const Result& result);
// What the output needs of the inputs, as a job's metadata.
Arrays scan_names(const std::vector<std::string>& inputs);
void read_stored_series(const Hdf5File& file, Job& job, Result& result);
std::string encode_series(const Job& job, const Result& result, const Provenance& provenance);
std::string draw_series(const Result& result);
// Takes the usable scans of an earlier output, by their names.
void read_solved_scans(const Hdf5File& file, Series& series);

}  // namespace beamcl::ptycho
