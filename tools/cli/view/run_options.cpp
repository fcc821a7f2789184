#include "view/run_options.hpp"

#include "capture/devices.hpp"
#include "capture/record_config.hpp"
#include "ibscope/trigger/program.hpp"
#include "view/own_fields.hpp"

namespace ibscope::cli {
namespace {

constexpr std::array kFieldsOfAnyDevice{"device",   "when",  "drop",     "mode",   "buffer",
                                        "position", "count", "duration", "upload", "codes"};
constexpr std::array kFieldsOfSimulations{"replay", "probe", "protocol", "timing",
                                          "rate",   "width", "prefix"};

std::string value_for(const std::string& name, const Request& form, const Folder& folder) {
  try {
    if (name == "probe") return probe_in(form, folder);
    return name == "replay" ? relative_path(folder, form.text(name)) : form.text(name);
  } catch (const InputError& error) {
    throw capture::BadOption(name, error.what());
  }
}

}  // namespace

std::string relative_path(const Folder& folder, const std::string& name) {
  return "./" + folder.resolve(name).lexically_relative(folder.root()).string();
}

capture::RecordOptions options_of_form(const Request& form, const Folder& folder) {
  capture::RecordOptions options;
  const auto take = [&](const std::string& name) {
    if (!trim(form.text(name)).empty()) options.set(name, value_for(name, form, folder));
  };
  std::ranges::for_each(kFieldsOfAnyDevice, take);
  if (capture::is_simulated(options.device)) std::ranges::for_each(kFieldsOfSimulations, take);
  return options;
}

void save_form(const Request& form, const Folder& folder) {
  const std::string name = form.text("file");
  if (exists(folder.resolve(name)))
    throw InputError(fmt::format("{} is there already; choose another name", in_quotes(name)));
  capture::save_config(relative_path(folder, name), options_of_form(form, folder));
}

Json load_form(const Request& request, const Folder& folder) {
  constexpr std::size_t kLongestTrigger = 1 << 20;
  Json form = Json::object();
  std::vector<std::string> left_out;
  for (const auto& [place, option] :
       capture::read_config(relative_path(folder, request.text("file")))) {
    const auto& [name, text] = option;
    const auto has = [&name = name](const auto& names) {
      return std::find(names.begin(), names.end(), name) != names.end();
    };
    if (name == "trigger") {
      form["when"] = read_text_file(folder.resolve(text), kLongestTrigger);
    } else if (form.contains(name) || (!has(kFieldsOfAnyDevice) && !has(kFieldsOfSimulations))) {
      left_out.push_back(name);
    } else {
      form[name] = name == "replay" || name == "probe"
                       ? std::filesystem::path(text).lexically_normal().string()
                       : text;
    }
  }
  return {{"form", form}, {"left_out", left_out}};
}

}  // namespace ibscope::cli
