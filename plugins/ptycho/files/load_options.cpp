#include "ptycho/files/load_options.hpp"

#include "base/text.hpp"
#include "io/hdf5/quantities.hpp"
#include "jobs/live_input.hpp"

namespace beamcl::ptycho {
namespace {

FieldList<LoadOptions> scan_fields() {
  return FieldList<LoadOptions>()
      .add(&LoadOptions::probe,
           {.name = "probe",
            .help = "A starting probe: a .npy file, an earlier result, or FILE::/path"})
      .add(&LoadOptions::mask,
           {.name = "mask", .help = "More bad pixels, where nonzero: .npy or FILE::/path"})
      .add(&LoadOptions::dark,
           {.name = "dark", .help = "Dark frames in place of the scan's: .npy or FILE::/path"})
      .add(
          &LoadOptions::exclude,
          {.name = "exclude", .help = "Frames to leave out, counted from 0, such as 3,10-12,empty"})
      .add(&LoadOptions::energy, {.name = "energy",
                                  .help = "The photon energy, in place of the scan's",
                                  .unit = "keV",
                                  .lowest = 1e-4,
                                  .highest = 1e4})
      .add(&LoadOptions::distance, {.name = "distance",
                                    .help = "From sample to detector, in place of the scan's",
                                    .unit = "m",
                                    .lowest = 1e-6})
      .add(&LoadOptions::detector_pixel, {.name = "detector_pixel",
                                          .help = "The pixel's size, in place of the scan's",
                                          .unit = "m",
                                          .lowest = 1e-9,
                                          .highest = 1e-2})
      .add(&LoadOptions::detector_angle,
           {"detector_angle", "The angle of one pixel, in place of the distance and its size",
            "mrad", 1e-6, 100})
      .add(&LoadOptions::vacuum,
           {"vacuum", "Of electrons: frames without sample, for the probe's aperture"})
      .add(&LoadOptions::start, {"start",
                                 "A result of fold_slice, ptychodus or PtyLab, whose object, probe "
                                 "and positions start the run"});
}

}  // namespace

const FieldList<LoadOptions>& load_option_fields() {
  static const auto fields =
      scan_fields()
          .add(&LoadOptions::positions,
               {"positions",
                "The sample's x and y, in place of the scan's: a text file, .npy or FILE::/path"})
          .add(&LoadOptions::position_unit,
               {"position_unit", "Of those, such as um; by default what the file says, else m"})
          .add(&LoadOptions::crop,
               {"crop", "N, or ROWS COLUMNS, around the beam", "detector pixels", 2, 16384})
          .add(&LoadOptions::center,
               {.name = "center",
                .help = "ROW COLUMN of the beam, which is moved to the middle; with --crop, by "
                        "default the scan's or where the light is",
                .unit = "detector pixels",
                .lowest = -1e5,
                .highest = 1e5,
                .count = 2})
          .add(&LoadOptions::bin,
               {"bin", "Add up this many pixels along each axis, after cropping", "", 1, 256})
          .add(&LoadOptions::near_field, {"near_field", "The frames are holograms, not far fields"})
          .add(&LoadOptions::focus_distance,
               {"focus_distance", "From the focus to the sample, for the near field of a cone beam",
                "m", 1e-9})
          .add(&LoadOptions::probe_support,
               {"probe_support", "Nonzero where the probe may have light: .npy or FILE::/path"})
          .add(&LoadOptions::series,
               {"series", "Each input is a scan of its own, even if it holds only frames"})
          .add(
              &LoadOptions::angles,
              {"angles", "Of a series: a text file, .npy or FILE::/path with each scan's rotation"})
          .add(&LoadOptions::resume, {"resume",
                                      "An earlier output to go on from, with its settings. It may "
                                      "be this run's output too"})
          .add(&LoadOptions::checkpoint_every,
               {"checkpoint_every", "A run from files saves its state this often; 0 for never", "s",
                0})
          .add(&LoadOptions::follow,
               {"follow", "A run from files reconstructs while the scan is being written"})
          .add(&LoadOptions::follow_timeout, follow_timeout_field())
          .add(&LoadOptions::channel, channel_field());
  return fields;
}

LoadOptions checked_load_options(const Settings& settings) {
  LoadOptions options = load_option_fields().parse(settings);
  if (options.focus_distance && !options.near_field)
    throw UsageError("--focus-distance needs --near-field");
  if (options.detector_angle && options.near_field)
    throw UsageError("--detector-angle is for the far field");
  if (!metres_in(options.position_unit))
    fail<UsageError>("--position-unit: found {}; expected m, mm, um or nm", options.position_unit);
  if (options.crop.size() > 2)
    fail<UsageError>("--crop: found {} numbers; expected N, or ROWS COLUMNS", options.crop.size());
  if (options.crop.size() == 1) options.crop = Numbers(2, options.crop[0]);
  return options;
}

}  // namespace beamcl::ptycho
