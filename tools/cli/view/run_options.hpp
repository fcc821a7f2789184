#pragma once

#include "capture/record_options.hpp"
#include "view/folder.hpp"
#include "view/request.hpp"

// The Record tab's form, whose fields have the names of the flags of `ibscope record`.
namespace ibscope::cli {

// Throws BadOption for a field that is wrong. The output is left out.
capture::RecordOptions options_of_form(const Request& form, const Folder& folder);
// The viewer runs in its folder, so with this path messages name a file as the page does.
std::string relative_path(const Folder& folder, const std::string& name);

// To and from the file of `record --config` that the request's "file" names.
void save_form(const Request& form, const Folder& folder);
// Gives the "form", and the names of the options that are "left_out" because it has no such field.
Json load_form(const Request& request, const Folder& folder);

}  // namespace ibscope::cli
