#include "ascendc/machine/call.h"

#include <cstring>

namespace softnpu {
namespace {

std::string remedy_for(Pipe earlier, Pipe later) {
  if (earlier == later) return text("put PipeBarrier<PIPE_", name_of(later), ">() between them");
  const std::string event = text("<HardEvent::", name_of(earlier), "_", name_of(later), ">");
  return text("put SetFlag", event, " and WaitFlag", event,
              " between them, or pass the tensor through a queue");
}

void record_accesses(Call& call) {
  for (const Access& access : call.core.accesses) {
    call.core.order.record(call.pipe, access, call.caller);
  }
  call.core.accesses.clear();
}

}  // namespace

// SIMT code runs on the vector pipe, whatever it calls.
Call::Call(const Caller& who, Pipe on)
    : core(Core::current()), caller(who), pipe(core.threads ? Pipe::kVector : on) {
  if (checks()) core.order.issue(pipe);
}

Call::~Call() { record_accesses(*this); }

void Call::refuse(const std::string& what, const std::string& remedy) const {
  core.fail({Level::kError, "unsupported", caller, what, remedy});
}

void Call::require_950() const {
  if (core.arch() != kArch950) refuse("exists only on Ascend 950", "build for dav-3510");
}

void Call::require_aligned(const Local& tensor, int alignment) const {
  const auto excess = reinterpret_cast<uintptr_t>(tensor.address) % alignment;
  if (excess == 0 || !checks()) return;
  core.fail({Level::kError, "misaligned", caller,
             text("gets an operand that starts ", excess, " bytes past a multiple of ", alignment,
                  " in UB"),
             text("make the tensor's offset a multiple of ", alignment, " bytes")});
}

uint8_t* Call::locate(const Local& tensor, int64_t offset, int64_t bytes, bool writes) const {
  if (tensor.begin == nullptr) {
    core.fail({Level::kError, "queue", caller, "uses a tensor that has no buffer",
               "take it from AllocTensor, DeQue or Get, after InitBuffer"});
  }
  const int64_t first = tensor.address - tensor.begin + offset;
  const int64_t size = tensor.end - tensor.begin;
  if (first >= 0 && first + bytes <= size) return tensor.begin + first;

  const int64_t in_unified = tensor.begin - core.unified.begin + first;
  const bool leaves_unified =
      in_unified < 0 || in_unified + bytes > core.unified.end - core.unified.begin;
  const bool fatal = leaves_unified || (writes && checks());
  const Finding finding{fatal ? Level::kError : Level::kWarning, "local-overflow", caller,
                        text(writes ? "writes" : "reads", " bytes ", first, " to ", first + bytes,
                             " of a buffer of ", size, leaves_unified ? ", and leaves UB" : ""),
                        "give InitBuffer more bytes, or work on fewer elements"};
  if (fatal) core.fail(finding);
  core.report(finding);
  return tensor.begin + first;
}

const uint8_t* Call::read(const Local& tensor, int64_t offset, int64_t bytes) {
  if (bytes <= 0) return core.unified.begin;
  const uint8_t* start = locate(tensor, offset, bytes, false);
  if (!checks()) return start;
  check_lease(tensor);
  // A read past the buffer has had its warning, and is not held against the next buffer too.
  Range range = range_at(start, bytes);
  range.end = std::min(range.end, range_at(tensor.end, 0).end);
  if (range.begin < range.end) touch({Space::kLocal, false, range});
  return start;
}

uint8_t* Call::write(const Local& tensor, int64_t offset, int64_t bytes) {
  if (bytes <= 0) return core.unified.begin;
  uint8_t* start = locate(tensor, offset, bytes, true);
  if (!checks()) return start;
  check_lease(tensor);
  touch({Space::kLocal, true, range_at(start, bytes)});
  return start;
}

void Call::move(const Local& to, int64_t to_offset, const Local& from, int64_t from_offset,
                int64_t bytes) {
  if (bytes <= 0) return;
  const uint8_t* source = read(from, from_offset, bytes);
  uint8_t* target = write(to, to_offset, bytes);
  if (checks()) {
    const MarkedParts parts = core.undefined.parts_of(bits_at(source, bytes), caller);
    core.undefined.replace(bits_at(target, bytes), parts);
  }
  std::memmove(target, source, bytes);
}

void Call::store(const Local& to, int64_t offset, const void* values, int64_t bytes,
                 const std::optional<Caller>& undefined) {
  if (bytes <= 0) return;
  uint8_t* target = write(to, offset, bytes);
  std::memcpy(target, values, bytes);
  if (!checks()) return;
  if (undefined) return core.undefined.mark(bits_at(target, bytes), *undefined);
  core.undefined.clear(bits_at(target, bytes));
}

void Call::leave_undefined(const Local& to, int64_t offset, int64_t bytes) {
  if (bytes <= 0) return;
  uint8_t* target = write(to, offset, bytes);
  poison(target, bytes);
  if (checks()) core.undefined.mark_fresh(bits_at(target, bytes));
}

std::optional<Caller> Call::undefined_in(const void* start, int64_t bytes) const {
  if (!checks()) return std::nullopt;
  return core.undefined.first_reader(bits_at(start, bytes), caller);
}

void Call::check_lease(const Local& tensor) const {
  if (tensor.queue < 0 || static_cast<size_t>(tensor.queue) >= core.queues.size()) return;
  const auto& buffers = core.queues[tensor.queue].buffers;
  if (tensor.slot >= buffers.size() || buffers[tensor.slot].tensor.lease == tensor.lease) return;
  const Queue::Buffer& buffer = buffers[tensor.slot];
  core.report({Level::kWarning, "use-after-free", caller, "uses a tensor that has been freed",
               "call FreeTensor after its last use", buffer.last_call,
               buffer.lent ? "has taken the buffer again" : "frees it"});
}

void Call::touch(const Access& access) {
  if (const std::optional<Hazard> hazard = core.order.check(pipe, access)) {
    const char* memory = access.space == Space::kLocal ? "UB" : "GM";
    core.report({Level::kError, "unsynchronised", caller,
                 text(access.writes ? "writes " : "reads ", memory, " on PIPE_", name_of(pipe),
                      " while PIPE_", name_of(hazard->pipe), " may still be ",
                      hazard->wrote ? "writing" : "reading", " it"),
                 remedy_for(hazard->pipe, pipe), hazard->caller,
                 hazard->wrote ? "writes it" : "reads it"});
  }
  // A call goes through up to four operands in turn, so one of the last few may lead up to this.
  const size_t count = core.accesses.size();
  for (size_t i = count - std::min<size_t>(count, 4); i < count; ++i) {
    Access& known = core.accesses[i];
    if (known.space != access.space || known.writes != access.writes) continue;
    if (access.range.begin < known.range.begin || access.range.begin > known.range.end) continue;
    known.range.end = std::max(known.range.end, access.range.end);
    return;
  }
  core.accesses.push_back(access);
}

LibraryCall::LibraryCall(const Caller& who) : Call(who, Pipe::kVector) { core.order.barrier(pipe); }

LibraryCall::~LibraryCall() {
  record_accesses(*this);
  core.order.barrier(pipe);
}

}  // namespace softnpu
