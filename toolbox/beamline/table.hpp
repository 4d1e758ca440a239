// One table of a TOML file, whose keys end with their units. Errors name the line.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "beamcl/settings.hpp"

namespace beamcl::beamline {

// Values come in metres, keV and radians.
enum class Quantity { plain, length, energy, angle };

inline constexpr Quantity length = Quantity::length;
inline constexpr Quantity plain = Quantity::plain;

struct Limits {
  double lowest = -1e30;
  bool may_be_lowest = true;
  double highest = 1e30;
};
inline constexpr Limits positive{0, false};
inline constexpr Limits not_negative{0, true};

class Table {
 public:
  // `name` stands for the text in errors.
  Table(const std::string& text, const std::string& name);

  // Absent ones are empty.
  Table table(const std::string& key);
  std::vector<Table> tables(const std::string& key);
  bool is_empty() const;
  std::size_t line() const;

  // A number or a list; empty if absent.
  Numbers numbers(const std::string& key, Quantity quantity, Limits limits = {});
  std::optional<double> number(const std::string& key, Quantity quantity, Limits limits = {});
  double required(const std::string& key, Quantity quantity, Limits limits = {});
  std::size_t count(const std::string& key, std::size_t usual, std::size_t least, std::size_t most);
  bool flag(const std::string& key, bool usual);
  std::optional<std::string> text(const std::string& key);
  // One of the choices, in any letter case. Required unless there is a usual one.
  std::string choice(const std::string& key, const std::vector<std::string>& choices,
                     const std::string& usual = "");
  // Where the key holds a file's name, puts the numbers that `read` gives in its place.
  void replace_name(const std::string& key, Quantity quantity,
                    const std::function<Numbers(const std::string&)>& read);
  void add_count(const std::string& key, std::size_t count);

  // Throws at a key that nothing has asked for, and then at a required one that is missing.
  void finish() const;
  // Throws DataError, with the line of that key if it is there, else the table's.
  [[noreturn]] void refuse(const std::string& key, const std::string& message) const;
  // Empty unless a name has been replaced.
  std::string rewritten() const;

 private:
  struct Document;
  struct Entry;
  Table(std::shared_ptr<Document> document, void* node)
      : document_(std::move(document)), node_(node) {}
  Entry find(const std::string& key, Quantity quantity);

  std::shared_ptr<Document> document_;
  // A toml::table, or null.
  void* node_;
  std::vector<std::string> known_;
  std::string missing_;
};

// Of a plugin's setting. Throws UsageError if that looks like a file's name.
Table table_in(const std::string& setting, const std::string& plugin);

}  // namespace beamcl::beamline
