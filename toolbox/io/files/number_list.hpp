// One list of numbers, out of a text file that may hold more.
#pragma once

#include "base/text.hpp"

namespace beamcl {

struct ListKind {
  // What it is, for messages.
  std::string meaning = "the values";
  // The words by which a header may name its column.
  std::string names;
};

struct NumberList {
  Numbers values;
  // Its column's name in lower case, if it has one.
  std::string heading;
};

// A row, a column, or one of several columns. FILE::NAME or FILE::NUMBER chooses the column. Else
// it is the one that has one of the kind's names, or the only one that is no text, time or index.
// Throws DataError if that leaves a doubt.
NumberList read_number_list(const std::string& source, const ListKind& kind, const Log& log = {});

}  // namespace beamcl
