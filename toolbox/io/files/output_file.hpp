#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace beamcl {

// What a result says of itself, inside, if its run had not finished.
inline constexpr const char* partial_note = "partial: the run had not finished";

enum class Placing {
  under_its_name,
  // As NAME.partial.ENDING, so that an earlier result stays.
  beside_the_earlier
};

// A file that appears whole under its name, or not at all.
class OutputFile {
 public:
  // Throws FileError now, before any work, if writing is bound to fail or is not allowed.
  OutputFile(std::filesystem::path path, bool may_replace);

  const std::filesystem::path& path() const { return path_; }
  // Where a placing puts it.
  OutputFile placed(Placing placing) const;
  void write(std::string_view content) const;
  // Gives the file beside_the_earlier its name. A replaced file's mode is kept.
  void take_from_beside() const;
  // Once the file under the name is this run's own.
  void allow_replacing() { may_replace_ = true; }
  // In place of write(), so that an earlier result does not pass for this run's.
  void remove_if_replacing() const;
  // Removes the drafts that killed runs have left in its folder, or names those it cannot judge.
  void clear_old_drafts(const Log& log) const;

 private:
  friend class Draft;
  std::filesystem::path path_;
  // The path behind any symbolic links.
  std::filesystem::path target_;
  bool may_replace_;
};

// Throws FileError if an output is an input or another output, under any name.
void require_all_distinct(const std::vector<OutputFile>& outputs,
                          const std::vector<std::filesystem::path>& inputs);
bool is_hdf5_name(const std::filesystem::path& path);

// A hidden file beside an output, removed unless it is published. Failures throw FileError.
class Draft {
 public:
  explicit Draft(const OutputFile& output);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  // For a program that is about to end without running destructors.
  static void remove_all();

  const std::filesystem::path& path() const { return path_; }
  void append(std::string_view bytes);
  // Replaces bytes that were appended or reserved before.
  void overwrite(std::size_t offset, std::string_view bytes) const;
  // Claims disk space, and grows the file if it is shorter, for a library that writes by path().
  void reserve(std::size_t offset, std::size_t bytes) const;
  // Fails now, before any work, if the disk has less room.
  void require_room(std::uint64_t bytes) const;
  // Starts the disk on what is written so far, which leaves less for publish() to wait for.
  void start_flush() const;
  // Flushes to the disk and takes the output's name, which it gives. A replaced file's mode is
  // kept.
  std::string publish(Placing placing = Placing::under_its_name);

  // "OUTPUT: cannot write", the start of every failure.
  std::string failure() const;

 private:
  void check(int error) const;

  OutputFile output_;
  std::filesystem::path path_;
  int descriptor_;
  std::size_t appended_ = 0;
  bool published_ = false;
};

// Publishes a draft with the small files that belong to it, which are put back as they were if
// anything fails.
void publish_together(Draft& draft, const std::vector<std::pair<OutputFile, std::string>>& others);

}  // namespace beamcl
