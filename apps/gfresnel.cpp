// beamcl fresnel2d, with the arguments of gfresnel2d.
#include <iostream>

#include "apps/command_line.hpp"
#include "apps/launcher.hpp"
#include "apps/run_plugin.hpp"
#include "apps/terminal.hpp"
#include "base/fields.hpp"

namespace beamcl::cli {
namespace {

constexpr const char* usage =
    "gfresnel FILE GPU|CPU|ACC|ALL|DEF DIST NX NZ XMIN XMAX ZMIN ZMAX [test]";

constexpr const char* explanation = R"(
Writes the Fresnel-Kirchhoff image of a SHADOW file as NAME.edf, here. Lengths are in cm.
`test` also compares with the gold code, whose image becomes NAME_gold.edf.
Example: gfresnel begin.dat gpu 10000.0 128 128 -5 5 -5 5
For more options, see `beamcl fresnel2d --help`.
)";

Request request_from(const Definition& definition, const std::vector<std::string>& words) {
  if (words.size() < 9 || words.size() > 10) {
    fail<UsageError>("found {} arguments; expected\n{}", words.size(), usage);
  }
  if (words.size() == 10 && lower_case(words[9]) != "test") {
    fail<UsageError>("found \"{}\" after the window; expected test, or nothing", words[9]);
  }
  const std::map<std::string, std::string> devices{
      {"gpu", "gpu"}, {"cpu", "cpu"}, {"acc", "acc"}, {"all", "auto"}, {"def", ""}};
  const auto device = devices.find(lower_case(words[1]));
  if (device == devices.end()) {
    fail<UsageError>("unknown device \"{}\"; expected GPU, CPU, ACC, ALL or DEF", words[1]);
  }
  Request request{{.inputs = {words[0]}, .init = {.device = device->second}, .may_replace = true}};
  request.verify = words.size() == 10;
  const auto take = [&](const std::string& name, int first, int end, const std::string& label) {
    const Field& field = *std::ranges::find(definition.fields, name, &Field::name);
    request.settings[name] =
        parse_value(field, joined({words.begin() + first, words.begin() + end}, " "), label);
  };
  take("distance", 2, 3, "DIST");
  take("pixels", 3, 5, "NX NZ");
  take("window", 5, 9, "XMIN XMAX ZMIN ZMAX");
  return request;
}

int run_gfresnel(const std::vector<std::string>& words) {
  const std::string first = words.size() == 1 ? words[0] : "";
  if (first == "--version") {
    std::cout << "beamcl " << version() << '\n';
    return done;
  }
  if (words.empty() || first == "-h" || first == "--help") {
    (words.empty() ? std::cerr : std::cout) << "Usage: " << usage << explanation;
    return words.empty() ? wrong_usage : done;
  }
  join_job();
  const Definition& definition = find_definition("fresnel2d");
  Request request = request_from(definition, words);
  const std::string name = std::filesystem::path(words[0]).stem();
  request.output = name + ".edf";
  const int status = run_plugin(definition, request);
  if (status != done || !request.verify) return status;
  say("test passed");
  request.output = name + "_gold.edf";
  request.init.device = "reference";
  request.verify = false;
  return run_plugin(definition, request);
}

}  // namespace
}  // namespace beamcl::cli

int main(int argc, char** argv) {
  return beamcl::cli::guarded([&] { return beamcl::cli::run_gfresnel({argv + 1, argv + argc}); });
}
