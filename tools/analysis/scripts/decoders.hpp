#pragma once

#include <map>
#include <memory>

#include "analysis/context.hpp"
#include "analysis/scripts/script.hpp"

namespace ibscope::analysis {

// Runs the Lua decoders that are assigned to QPs. One that fails does not stop the decode.
class Decoders {
 public:
  explicit Decoders(Context& context) : context_(context) {}

  // Throws ScriptError unless it is a decoder.
  static std::unique_ptr<Script> load(const ScriptText& text);

  std::string decode(const ScriptText& text, const Row& row, Bytes data);

 private:
  std::unique_ptr<Script>& script_of(const ScriptText& text);

  Context& context_;
  std::map<std::string_view, std::unique_ptr<Script>> by_source_;  // Null once it is given up
  std::map<const ScriptText*, std::unique_ptr<Script>*> by_assignment_;
  std::unique_ptr<Script> none_;
};

}  // namespace ibscope::analysis
