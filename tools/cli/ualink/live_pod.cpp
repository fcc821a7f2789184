#include "ualink/live_pod.hpp"

#include "shell/call.hpp"
#include "terminal.hpp"

namespace ibscope::cli {
namespace {

using sim::MessageType;

// Gives the call's "result", or else its "timeout" or "refusal".
Json make_call(shell::Context& context, const Json& request) {
  const shell::Call& call = *shell::find_call(request["call"].get<std::string>());
  try {
    shell::Arguments arguments(context, call, Json::array(), request["values"]);
    return {{"result", call.run(arguments)}};
  } catch (const std::exception& error) {
    const bool timed_out = shell::status_of(error) == rdma::kTimeoutExpired;
    return {{timed_out ? "timeout" : "refusal", error.what()}};
  }
}

Json record_call(shell::Context& context, const Json& request) {
  std::uint64_t room = request["room"];
  Json traces = Json::array();
  const auto record = [&](const std::function<void()>& work) {
    capture::RecordOptions recording;
    recording.output = request["paths"][traces.size()];
    recording.settings.packet_limit = room;
    context.arm(recording);
    work();
    const Json summary = context.stop_analyzer();
    room -= analysis::count_in(summary, "packets") + analysis::count_in(summary, "link_packets");
    traces.push_back(recording.output);
  };

  Json answer;
  const auto call = [&] { answer = make_call(context, request); };
  if (request["call"] == "pod_open") {
    // The analyzer needs a pod to tap, and this call has no traffic.
    call();
    if (!answer.contains("refusal")) record([] {});
  } else {
    room == 0 ? call() : record(call);
  }
  if (answer.contains("refusal")) throw InputError(answer["refusal"].get<std::string>());
  answer["faults"] =
      make_call(context, {{"call", "pod_faults"}, {"values", Json::object()}})["result"];
  if (room != 0) record([&context] { context.settle(); });
  answer["traces"] = traces;
  return answer;
}

Json try_in_a_copy(shell::Context& context, const Json& request) {
  Process copy([&](sim::Channel& original) {
    end_with_parent();
    catch_signals();
    send_json(original, MessageType::kResult, record_call(context, request));
    return kDone;
  });
  copy.channel().gives_up = stop_requested;
  return copy.result();
}

int serve_pod(sim::Channel& viewer) {
  end_with_parent();
  catch_signals();
  viewer.gives_up = stop_requested;
  std::optional<shell::Context> context;
  while (const std::optional<Json> request = receive_json(viewer, MessageType::kCall)) {
    if (!context) context.emplace(shell::Options());
    if (!request->contains("paths")) {
      make_call(*context, *request);
      continue;
    }
    passing_errors_to(viewer, [&] {
      send_json(viewer, MessageType::kResult, try_in_a_copy(*context, *request));
    });
  }
  return kDone;
}

}  // namespace

LivePod::LivePod() : process_(serve_pod) { process_.channel().gives_up = stop_requested; }

LivePod::Trial LivePod::try_step(const Step& step, std::uint64_t room,
                                 const std::vector<std::string>& paths) {
  send_json(process_.channel(), MessageType::kCall,
            {{"call", step.call}, {"values", step.values}, {"room", room}, {"paths", paths}});
  Json answer = process_.result();
  return {answer["result"], answer.value("timeout", ""), answer["faults"], answer["traces"]};
}

void LivePod::keep_step(const Step& step) {
  send_json(process_.channel(), MessageType::kCall, {{"call", step.call}, {"values", step.values}});
}

}  // namespace ibscope::cli
