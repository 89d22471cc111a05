#include "collectives.h"

#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

#include <mutex>
#include <torch/csrc/distributed/c10d/Work.hpp>

#include "allocators.h"
#include "boxed.h"
#include "devices.h"
#include "host_views.h"
#include "registration.h"
#include "streams.h"

namespace soft_npu::backend {
namespace {

using c10::ivalue::Future;
using WorkPointer = c10::intrusive_ptr<c10d::Work>;

// The collectives that gloo may still be running. It can run two of a group at once and finish them
// in either order, which a card cannot.
class InFlight {
 public:
  struct Entry {
    c10::Stream stream;
    uint64_t serial;
    c10::weak_intrusive_ptr<Future> future;
    std::vector<const void*> memory;
  };

  static InFlight& instance() {
    static auto* in_flight = new InFlight;
    return *in_flight;
  }

  // Gives the call's serial. `future` is null if there is nothing to wait for.
  uint64_t add(c10::Stream stream, const c10::intrusive_ptr<Future>& future,
               std::vector<const void*> memory) {
    std::lock_guard lock(mutex_);
    const auto is_gone = [](const Entry& entry) { return entry.future.expired(); };
    entries_.erase(std::remove_if(entries_.begin(), entries_.end(), is_gone), entries_.end());
    if (future) {
      entries_.push_back(
          {stream, serials_, c10::weak_intrusive_ptr<Future>(future), std::move(memory)});
    }
    return serials_++;
  }

  template <class Predicate>
  void finish_if(Predicate is_chosen) {
    std::vector<c10::intrusive_ptr<Future>> chosen;
    {
      std::lock_guard lock(mutex_);
      const auto is_taken = [&](const Entry& entry) {
        if (!is_chosen(entry)) return false;
        chosen.push_back(entry.future.lock());
        return !chosen.back() || chosen.back()->completed();
      };
      entries_.erase(std::remove_if(entries_.begin(), entries_.end(), is_taken), entries_.end());
    }
    for (const auto& future : chosen) {
      if (future) future->wait();  // A failure is for that call's own work to raise.
    }
  }

 private:
  std::mutex mutex_;
  std::vector<Entry> entries_;
  uint64_t serials_ = 0;
};

enum class Kind : int64_t { kCollective, kBarrier, kPointToPoint };  // As in _torch/collectives.py.

class StreamWork final : public c10d::Work {
 public:
  // `transfer` is gloo's work, or null if the call has finished or was captured.
  StreamWork(Kind kind, c10::Stream stream, WorkPointer transfer,
             const std::vector<at::Tensor>& outputs, std::vector<const void*> memory)
      : Work(-1, transfer ? transfer->retrieveOpType() : c10d::OpType::UNKNOWN),
        kind_(kind),
        stream_(stream),
        transfer_(std::move(transfer)) {
    // These have no Python object, so gloo's threads can free them without the GIL.
    for (const at::Tensor& output : outputs) outputs_.push_back(rebuild(output, output.storage()));
    done_.record(stream);
    const bool is_in_flight = transfer_ && kind != Kind::kPointToPoint;
    serial_ = InFlight::instance().add(stream, is_in_flight ? transfer_->getFuture() : nullptr,
                                       std::move(memory));
  }

  bool wait(std::chrono::milliseconds timeout) override {
    if (transfer_ && !transfer_->wait(timeout)) return false;
    synchronize();
    return true;
  }

  void synchronize() override {
    finish_through(stream_, serial_, kind_);
    if (kind_ == Kind::kBarrier) npu_guard().synchronizeDevice(stream_.device_index());
    done_.block(npu_guard().getStream(stream_.device()));
    Work::synchronize();
  }

  bool isCompleted() override {
    // gloo completes a collective's future a moment before its work.
    const bool has_future = transfer_ && kind_ != Kind::kPointToPoint;
    const bool has_value = has_future && transfer_->getFuture()->completed();
    if (transfer_ && !has_value && !transfer_->isCompleted()) return false;
    finish_through(stream_, serial_, kind_);
    if (kind_ == Kind::kBarrier) npu_guard().synchronizeDevice(stream_.device_index());
    return done_.query();
  }

  // A future that knows its device orders streams by itself, in `wait` and before each callback.
  c10::intrusive_ptr<Future> getFuture() override {
    const auto future = c10::make_intrusive<Future>(c10::ListType::ofTensors(),
                                                    std::vector<c10::Device>{stream_.device()});
    const auto complete = [future, stream = stream_, outputs = outputs_, serial = serial_,
                           kind = kind_] {
      finish_through(stream, serial, kind);
      const c10::StreamGuard on_its_stream(stream);
      future->markCompleted(outputs);
    };
    if (!transfer_) {
      complete();
      return future;
    }
    transfer_->getFuture()->addCallback([future, complete](Future& finished) {
      finished.hasError() ? future->setError(finished.exception_ptr()) : complete();
    });
    return future;
  }

  std::vector<at::Tensor> result() override { return outputs_; }
  bool isSuccess() const override { return !transfer_ || transfer_->isSuccess(); }
  std::exception_ptr exception() const override {
    return transfer_ ? transfer_->exception() : nullptr;
  }
  int sourceRank() const override {
    return transfer_ ? transfer_->sourceRank() : Work::sourceRank();
  }
  void abort() override {
    if (transfer_) transfer_->abort();
  }

 private:
  static void finish_through(c10::Stream stream, uint64_t serial, Kind kind) {
    if (kind == Kind::kPointToPoint) return;
    InFlight::instance().finish_if([&](const InFlight::Entry& entry) {
      return entry.stream == stream && entry.serial <= serial;
    });
  }

  const Kind kind_;
  const c10::Stream stream_;
  const WorkPointer transfer_;
  std::vector<at::Tensor> outputs_;
  c10::Event done_{kNpu};
  uint64_t serial_;
};

std::vector<const void*> memory_of(const std::vector<at::Tensor>& tensors) {
  std::vector<const void*> memory;
  for (const at::Tensor& tensor : tensors) memory.push_back(tensor.storage().data());
  std::sort(memory.begin(), memory.end());
  return memory;
}

c10::Stream pop_stream(torch::jit::Stack* stack) {
  const c10::StreamId id = torch::jit::pop(*stack).toInt();
  return c10::Stream(c10::Stream::UNSAFE, torch::jit::pop(*stack).toDevice(), id);
}

void push_hccl_stream(const c10::OperatorHandle&, torch::jit::Stack* stack) {
  stack->back() = hccl_stream_id(stack->back().toInt());
}

void begin_collective(const c10::OperatorHandle&, torch::jit::Stack* stack) {
  const c10::Stream stream = pop_stream(stack);
  const std::vector<at::Tensor> tensors = torch::jit::pop(*stack).toTensorVector();
  const std::vector<const void*> memory = memory_of(tensors);
  InFlight::instance().finish_if([&](const InFlight::Entry& entry) {
    return entry.stream == stream &&
           std::any_of(entry.memory.begin(), entry.memory.end(), [&](const void* data) {
             return std::binary_search(memory.begin(), memory.end(), data);
           });
  });
  raise_if_failed(
      softNpuWaitOnStream("hccl", acl_stream(stream), current_acl_stream(stream.device_index())));
  for (const void* data : memory) record_stream(data, stream);
}

void end_collective(const c10::OperatorHandle&, torch::jit::Stack* stack) {
  const c10::Stream stream = pop_stream(stack);
  const auto arguments = torch::jit::pop(*stack, 4);
  const auto kind = static_cast<Kind>(arguments[0].toInt());
  WorkPointer transfer = arguments[1].isNone() ? nullptr : arguments[1].toCustomClass<c10d::Work>();
  stack->emplace_back(WorkPointer(c10::make_intrusive<StreamWork>(
      kind, stream, std::move(transfer), arguments[2].toTensorVector(),
      memory_of(arguments[3].toTensorVector()))));
}

}  // namespace

void finish_collectives(c10::DeviceIndex device) {
  InFlight::instance().finish_if(
      [&](const InFlight::Entry& entry) { return entry.stream.device_index() == device; });
}

void define_collectives(torch::Library& operators) {
  using torch::CppFunction;
  operators.def("hccl_stream(int group) -> int",
                CppFunction::makeFromBoxedFunction<&push_hccl_stream>());
  operators.def("begin_collective(Tensor[] tensors, Device device, int stream) -> ()",
                CppFunction::makeFromBoxedFunction<&begin_collective>());
  operators.def(
      "end_collective(int kind, Any transfer, Tensor[] outputs, Tensor[] tensors, Device device, "
      "int stream) -> Any",
      CppFunction::makeFromBoxedFunction<&end_collective>());
}

}  // namespace soft_npu::backend
