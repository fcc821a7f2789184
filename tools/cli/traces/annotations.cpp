#include <cstdio>
#include <memory>

#include "analysis/scripts/decoders.hpp"
#include "commands.hpp"
#include "ibscope/trace/annotate.hpp"
#include "link_flags.hpp"

namespace ibscope::cli {
namespace {

struct AnnotationOptions {
  std::string path;
  std::uint64_t frame = 0;
  std::optional<std::string> text;
  std::vector<std::string> assignments;
  bool remove = false;
  bool all = false;
};

// Ours; or if there is none, those in a trace of the first release.
std::vector<std::string> texts_to_remove(const AnnotationOptions& options) {
  const auto comments = trace::read_comments(options.path, options.frame);
  const bool takes_all = options.all || (trace::is_of_first_release(options.path) &&
                                         std::ranges::none_of(comments, &trace::Comment::is_ours));
  std::vector<std::string> texts;
  for (const trace::Comment& comment : comments) {
    if (takes_all || comment.is_ours) {
      texts.push_back(comment.text);
    } else {
      report(fmt::format("{} may be another program's, and stays; --all removes it too",
                         in_quotes(comment.text)));
    }
  }
  return texts;
}

// Of a frame, or of the file if none is given.
int set_comment(const AnnotationOptions& options) {
  if (options.remove == options.text.has_value()) throw InputError("give a text, or --remove");
  trace::Annotations changes;
  if (options.frame == 0) {
    changes.comment = options.text.value_or("");
  } else {
    changes.markers[options.frame] = options.text.value_or("");
  }
  if (options.remove || options.all) changes.replaced = texts_to_remove(options);
  trace::annotate(options.path, changes);
  return kDone;
}

int assign(const AnnotationOptions& options) {
  if (options.assignments.empty() && !options.remove)
    throw InputError("give QP=VALUE, or --remove; 'ibscope info' lists what is assigned");
  trace::annotate(options.path, {.assignments = [&options](const std::string& saved) {
                    analysis::Assignments assignments;
                    try {
                      if (!options.remove) assignments.add_saved(saved);
                    } catch (const InputError& error) {
                      throw InputError(fmt::format(
                          "{}: its assignments cannot be read: {}; --remove clears them",
                          printable(options.path), error.what()));
                    }
                    for (const std::string& text : options.assignments) {
                      assignments.add(text);
                      const auto* const entry = assignments.protocol_of(
                          analysis::Endpoint::parse(text.substr(0, text.find('='))));
                      if (entry != nullptr && entry->protocol == analysis::Protocol::kLua)
                        analysis::Decoders::load(entry->decoder);
                    }
                    return assignments.to_json();
                  }});
  return kDone;
}

}  // namespace

void add_annotations(Command& root) {
  const auto options = std::make_shared<AnnotationOptions>();
  const auto command = [&](const std::string& name, const std::string& summary) {
    return root.subcommand(name, summary)
        .required("FILE", "", "A pcapng file, which is replaced whole or not at all",
                  store(options->path));
  };
  const auto set_text = [options](const std::string& text) { options->text = text; };

  command("mark", "Set the marker of a frame")
      .required(
          "FRAME", "", "Its number",
          [options](const auto& text) { options->frame = parse_between(text, 1, UINT64_MAX); })
      .option("TEXT", "", "The marker's text", set_text)
      .flag("--remove", "Remove it", options->remove)
      .flag("--all", "Replace or remove the comments of other programs too", options->all)
      .runs([options] { return set_comment(*options); });
  command("comment", "Set the comment of a trace")
      .option("TEXT", "", "The comment", set_text)
      .flag("--remove", "Remove it", options->remove)
      .flag("--all", "Replace or remove the comments of other programs too", options->all)
      .runs([options] { return set_comment(*options); });
  command("assign", "Save in a trace what a QP carries, or which QP is its peer")
      .repeated("ASSIGNMENT", "", "QP=VALUE",
                [options](const auto& text) { options->assignments.push_back(text); })
      .flag("--remove", "First remove all that the trace has", options->remove)
      .footer(
          "QP is ADDRESS/NUMBER, with a LID, an IP address or a GID; or a number alone, at any "
          "address.\n"
          "VALUE is srp, ipoib, none, a decoder FILE.lua, the peer as ADDRESS/NUMBER, or auto to "
          "undo these.")
      .runs([options] { return assign(*options); });
}

}  // namespace ibscope::cli
