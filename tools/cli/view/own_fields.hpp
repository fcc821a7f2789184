#pragma once

#include "ibscope/protocol/description.hpp"
#include "json.hpp"
#include "view/folder.hpp"
#include "view/request.hpp"

// What the page needs for the fields that a user has named.
namespace ibscope::cli {

// The members "own_fields" and "probe" of a trace's facts. The description may be null.
Json own_fields_json(const protocol::Description* description);

// The request's "probe", as --probe takes it. Throws InputError for a file outside the folder.
std::string probe_in(const Request& request, const Folder& folder);

// That of the request's "replay". Null if it has none, or cannot be replayed.
const protocol::Description* description_to_record(const Request& request, const Folder& folder);

}  // namespace ibscope::cli
