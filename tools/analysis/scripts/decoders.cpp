#include "analysis/scripts/decoders.hpp"

#include <fmt/core.h>

namespace ibscope::analysis {
namespace {

// Each has its own limits, so their number needs one too.
constexpr std::size_t kMostDecoders = 8;

}  // namespace

std::unique_ptr<Script> Decoders::load(const ScriptText& text) {
  auto script = std::make_unique<Script>(text, false, nullptr);
  if (!script->defines("decode"))
    throw ScriptError(fmt::format("{}: a decoder needs a function 'decode'", script->name()));
  return script;
}

std::unique_ptr<Script>& Decoders::script_of(const ScriptText& text) {
  std::unique_ptr<Script>*& known = by_assignment_[&text];
  if (known != nullptr) return *known;
  const bool is_new = !by_source_.contains(text.source);
  if (is_new && by_source_.size() == kMostDecoders) {
    context_.notice(fmt::format("only {} different decoders are run", kMostDecoders));
    return *(known = &none_);
  }
  known = &by_source_[text.source];
  try {
    if (is_new) *known = load(text);
  } catch (const ScriptError& error) {
    context_.notice(fmt::format("a decoder is left out: {}", error.what()));
  }
  return *known;
}

std::string Decoders::decode(const ScriptText& text, const Row& row, Bytes data) {
  std::unique_ptr<Script>& script = script_of(text);
  try {
    return script ? script->call("decode", {.row = &row, .data = data}) : "";
  } catch (const ScriptError& error) {
    if (script->is_spent()) {
      context_.notice(fmt::format("a decoder is left out from frame {} on: {}", row.first.frame(),
                                  error.what()));
      script.reset();
    }
    return fmt::format("decoder failed: {}", error.what());
  }
}

}  // namespace ibscope::analysis
