// Graphs that have been captured: replaying, updating, describing and destroying them.
#include "common/status.h"
#include "runtime/order/calls.h"
#include "runtime/order/capture.h"
#include "runtime/order/queue.h"
#include "soft_npu/checks.h"

namespace cann::runtime {
namespace {

aclError check_graph(const char* who, const Graph* graph) {
  if (graph == nullptr) return report_stale(who, "modelRI");
  if (graph->steps) return ACL_SUCCESS;
  return report(ACL_ERROR_RT_STREAM_CAPTURED, who, "the graph is still being captured");
}

std::string quoted(const char* name) {
  std::string result = "\"";
  for (; *name != '\0'; ++name) {
    if (*name == '"' || *name == '\\') result += '\\';
    result += static_cast<unsigned char>(*name) < ' ' ? ' ' : *name;
  }
  return result + '"';
}

// As a JSON list.
std::string names_in(const Batch& batch) {
  std::string names;
  for (const Batch::Task& task : batch.tasks()) {
    names += text(names.empty() ? "" : ", ", quoted(task.name));
  }
  return text("[", names, "]");
}

struct Describe {
  std::string operator()(const Run& run) const {
    return text("{\"step\": \"run\", \"tasks\": ", names_in(*run.slot->batch), "}");
  }
  std::string operator()(const Replace&) const { return R"({"step": "update"})"; }
  std::string operator()(const Record&) const { return R"({"step": "record"})"; }
  std::string operator()(const Wait&) const { return R"({"step": "wait"})"; }
  std::string operator()(const Reset&) const { return R"({"step": "reset"})"; }
};

bool have_the_same_kinds(const Batch& a, const Batch& b) {
  return std::equal(a.tasks().begin(), a.tasks().end(), b.tasks().begin(), b.tasks().end(),
                    [](const Batch::Task& x, const Batch::Task& y) { return x.name == y.name; });
}

}  // namespace

void discard_graph(aclmdlRI handle) {
  HandlePool<Graph>::destroy(handle, [](Graph& graph) {
    for (aclrtTaskGrp group : graph.groups) {
      HandlePool<TaskGroup>::destroy(group, [](TaskGroup& dying) { dying.slot.reset(); });
    }
    graph = {};
  });
}

aclError replay_graph(const char* who, aclmdlRI graph_handle, aclrtStream stream_handle) {
  const char* const line = softNpuChecksAreOn() ? python_line() : nullptr;
  Lock lock;
  const Graph* const graph = HandlePool<Graph>::find(graph_handle);
  if (const aclError status = check_graph(who, graph)) return status;
  STREAM_OR_RETURN(stream, stream_handle);
  if (stream.capture || stream.update) {
    return report(ACL_ERROR_RT_STREAM_CAPTURED, who, "a graph cannot be replayed on ", stream.name,
                  " while that is ", stream.capture ? "capturing one" : "updating a task group");
  }
  return enqueue(lock, stream, Job{graph->steps, 0, line});
}

aclError destroy_graph(const char* who, aclmdlRI handle) {
  const Lock lock;
  if (const aclError status = check_graph(who, HandlePool<Graph>::find(handle))) return status;
  discard_graph(handle);
  return ACL_SUCCESS;
}

aclError describe_graph(const char* who, aclmdlRI handle, std::string& json) {
  const Lock lock;
  const Graph* const graph = HandlePool<Graph>::find(handle);
  if (const aclError status = check_graph(who, graph)) return status;
  std::string steps;
  for (const Step& step : *graph->steps) {
    steps += text(steps.empty() ? "\n  " : ",\n  ", std::visit(Describe(), step));
  }
  json = text("[", steps, "\n]\n");
  return ACL_SUCCESS;
}

aclError begin_update(const char* who, aclrtStream stream_handle, aclrtTaskGrp group_handle) {
  const Lock lock;
  STREAM_OR_RETURN(stream, stream_handle);
  if (stream.capture) {
    return report(ACL_ERROR_RT_STREAM_CAPTURED, who, "a task group cannot be updated on ",
                  stream.name, " while that is capturing a graph");
  }
  if (stream.update) {
    return report(ACL_ERROR_RT_TASK_GROUP_STATUS, who, "an update has begun already");
  }
  const TaskGroup* const group = HandlePool<TaskGroup>::find(group_handle);
  if (group == nullptr) return report_stale(who, "the task group's graph");
  stream.update = Update{group_handle, {group->slot, std::make_shared<Batch>()}};
  recount_deferring_streams();
  return ACL_SUCCESS;
}

aclError end_update(const char* who, aclrtStream handle) {
  Lock lock;
  STREAM_OR_RETURN(stream, handle);
  if (!stream.update) {
    return report(ACL_ERROR_RT_TASK_GROUP_STATUS, who, "no update has begun on ", stream.name);
  }
  const Replace replacement = std::move(stream.update->replacement);
  stream.update.reset();
  recount_deferring_streams();
  const Batch& before = *replacement.slot->batch;
  if (!have_the_same_kinds(before, *replacement.batch)) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who, "the update has the tasks ",
                  names_in(*replacement.batch), ", but the group has ", names_in(before));
  }
  replacement.batch->drop_repeated_touches();
  return enqueue(lock, stream, replacement);
}

}  // namespace cann::runtime
