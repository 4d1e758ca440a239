#pragma once

#include <nlohmann/json.hpp>

#include "beamcl/settings.hpp"

namespace beamcl::cli {

using Json = nlohmann::ordered_json;

inline Json json_of(const Settings& values) {
  Json object = Json::object();
  for (const auto& entry : values) {
    std::visit([&](const auto& held) { object[entry.first] = held; }, entry.second);
  }
  return object;
}

// File names need not be UTF-8.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace beamcl::cli
