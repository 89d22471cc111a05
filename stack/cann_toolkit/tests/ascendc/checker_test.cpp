// Each kind of finding at its line, and beside it a correct kernel that a naive rule would blame.
#include "checked_launch.h"

using namespace AscendC;

namespace {

void test_bounds() {
  check([](Kernel& k) { BLAMED("error: local-overflow"), Duplicate(k.a, 1.0f, 65); });
  check([](Kernel& k) { BLAMED("error: local-overflow"), Duplicate(k.a, 1.0f, 8, 2, 1, 8); });
  check([](Kernel& k) { BLAMED("warning: local-overflow"), Abs(k.b, k.a[32], 64); });
  check([](Kernel& k) { BLAMED("error: local-overflow"), k.a.GetValue(1 << 20); });
  check([](Kernel& k) { BLAMED("error: misaligned"), Duplicate(k.a[1], 1.0f, 8); });
  check([](Kernel& k) {
    TBuf<> large;
    BLAMED("error: local-capacity"), k.pipe.InitBuffer(large, TOTAL_UB_SIZE - 1279);
  });
  check([](Kernel& k) { k.buffer(TOTAL_UB_SIZE - 1280); });
  check([](Kernel& k) {
    TBuf<> small;
    for (int i = 0; i < 60; ++i) BLAMED("error: local-capacity"), k.pipe.InitBuffer(small, 32);
  });

  check([](Kernel& k) { BLAMED("error: global-overflow"), DataCopy(k.y[kElements - 8], k.a, 16); });
  EXPECT(y_memory[kElements - 1] == -1);
  check([](Kernel& k) { BLAMED("error: global-overflow"), k.y.SetValue(-1, 0); });
  check(
      [](Kernel& k) { BLAMED("warning: global-overflow"), DataCopy(k.a, k.x[kElements - 8], 16); });
  check([](Kernel&) { BLAMED("error: global-overflow"), GlobalTensor<float>().GetValue(0); });
  // The last block may stick out, even with undefined values.
  check([](Kernel& k) {
    DataCopy(k.a, k.x[kElements - 1], 8);
    order<HardEvent::MTE2_MTE3>();
    DataCopy(k.y[kElements - 1], k.a, 8);
  });
  EXPECT(y_memory[kElements - 1] == kElements - 1);
}

void test_order() {
  const std::string said = check([](Kernel& k) {
    DataCopy(k.a, k.x, 64);
    BLAMED("error: unsynchronised"), Abs(k.b, k.a, 64);
  });
  EXPECT(said.find(std::to_string(blamed_line - 1) + ": note: DataCopy") != std::string::npos);
  EXPECT(said.find("SetFlag<HardEvent::MTE2_V>") != std::string::npos);
  check([](Kernel& k) {  // The flag comes before the copy.
    order<HardEvent::MTE2_V>();
    DataCopy(k.a, k.x, 64);
    BLAMED("error: unsynchronised"), Abs(k.b, k.a, 64);
  });
  check([](Kernel& k) {
    Abs(k.b, k.a, 64);
    BLAMED("error: unsynchronised"), DataCopy(k.a, k.x, 64);
  });
  check([](Kernel& k) {
    DataCopy(k.a, k.x, 64);
    BLAMED("error: unsynchronised"), DataCopy(k.a, k.x[64], 64);
  });
  check([](Kernel& k) {  // Through GM.
    DataCopy(k.workspace, k.a, 64);
    BLAMED("error: unsynchronised"), DataCopy(k.b, k.workspace, 64);
  });
  check([](Kernel& k) {  // Order passes through a third pipe, and other bytes need none.
    DataCopy(k.a, k.x, 32);
    Duplicate(k.a[32], 1.0f, 32);
    order<HardEvent::MTE2_V>();
    order<HardEvent::V_MTE3>();
    DataCopy(k.y, k.a, 64);
  });

  check([](Kernel& k) {  // This form of ReduceSum waits for its own result.
    Duplicate(k.a, 1.0f, 64);
    ReduceSum(k.a, k.a, k.b, 64);
    DataCopy(k.y, k.a, 8);
  });
  check([](Kernel& k) {  // Automatic sync orders S with each pipe, and so MTE2 with V here.
    DataCopy(k.a, k.x, 64);
    Muls(k.b, k.a, k.a.GetValue(1), 64);
    Abs(k.b, k.b, 64);
    k.b.SetValue(0, k.b.GetValue(1));
    DataCopy(k.y, k.b, 8);
  });
  check(
      [](Kernel& k) {
        Duplicate(k.a, 1.0f, 64);
        BLAMED("error: unsynchronised"), Abs(k.b, k.a, 64);
      },
      1, false);
  check(
      [](Kernel& k) {
        Duplicate(k.a, 1.0f, 64);
        PipeBarrier<PIPE_V>();
        Abs(k.b, k.a, 64);
        BLAMED("error: unsynchronised"), k.b.GetValue(0);
      },
      1, false);
}

void test_undefined_values() {
  check([](Kernel& k) {
    BLAMED("error: uninitialised"), Abs(k.b, k.a, 64);
    ReduceSum(k.b, k.b, k.a, 64);
    order<HardEvent::V_MTE3>();
    DataCopyPad(k.y, k.b, DataCopyExtParams{1, 4, 0, 0, 0});
  });
  check([](Kernel& k) { BLAMED("warning: uninitialised"), k.a.GetValue(0); });
  check([](Kernel& k) {  // Lanes that are computed on, and never stored. They share a byte of bits.
    Duplicate(k.a, 1.0f, 4);
    const auto bits = k.buffer(32).ReinterpretCast<uint8_t>();
    CompareScalar(bits, k.a, 0.0f, CMPMODE::GT, 64);
    Select(k.b, bits, k.a, k.b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);
    order<HardEvent::V_MTE3>();
    DataCopyPad(k.y, k.b, DataCopyExtParams{1, 16, 0, 0, 0});
  });
  check([](Kernel& k) {  // A store that a later one mends, and one to the workspace.
    DataCopy(k.y, k.a, 8);
    DataCopy(k.workspace, k.a, 8);
    Duplicate(k.b, 1.0f, 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(k.y, k.b, 8);
  });
  check([](Kernel& k) {
    BLAMED("error: uninitialised"), DataCopy(k.workspace, k.a, 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(k.b, k.workspace, 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(k.y, k.b, 8);
  });
  check([](Kernel& k) {
    for (int i = 0; i < 8; ++i) reinterpret_cast<float*>(k.a.GetPhyAddr())[i] = i;
    DataCopy(k.y, k.a, 8);
  });
}

void fill(Kernel& k, float value) {
  Duplicate(k.a, value, 64);
  order<HardEvent::V_MTE3>();
}

void test_cores() {
  check(
      [](Kernel& k) {
        fill(k, GetBlockIdx());
        BLAMED("error: core-race"), DataCopy(k.y[GetBlockIdx() * 7], k.a, 8);
      },
      3);
  check(
      [](Kernel& k) {
        fill(k, 1);
        BLAMED("warning: core-race"), DataCopy(k.y[GetBlockIdx() * 7], k.a, 8);
      },
      3);
  check(
      [](Kernel& k) {
        fill(k, 1);
        DataCopy(k.y[GetBlockIdx() * 8], k.a, 8);
        BLAMED("error: core-race"), DataCopy(k.b, k.y[8 - GetBlockIdx() * 8], 8);
      },
      2);
  check([](Kernel& k) { BLAMED("warning: cache-line"), k.y.SetValue(GetBlockIdx(), 1); }, 3);
  check(
      [](Kernel& k) {
        if (GetBlockIdx() == 0) InitGlobalMemory(k.y, 8, 0.0f);
        SyncAll();
        fill(k, GetBlockIdx());
        SetAtomicAdd<float>();
        DataCopy(k.y, k.a, 8);
        SetAtomicNone();
        SyncAll();
        k.y.SetValue(32 + 16 * GetBlockIdx(), k.y.GetValue(7));
      },
      48);
  for (int core = 0; core < 48; ++core) EXPECT(y_memory[32 + 16 * core] == 47 * 48 / 2);
  check(
      [](Kernel& k) {  // A chain, from the last core to the first.
        const int core = GetBlockIdx();
        const auto flags = k.workspace.ReinterpretCast<int32_t>();
        if (core < 3) IBWait(flags, k.a.ReinterpretCast<int32_t>(), core + 1, 0);
        k.y.SetValue(16 * core, k.y.GetValue(16 * core + 16) * 2);
        IBSet(flags, k.a.ReinterpretCast<int32_t>(), core, 0);
      },
      4);
  EXPECT(y_memory[0] == -16);
}

void test_hangs() {
  check([](Kernel& k) { BLAMED("error: hang"), k.in.DeQue<float>(); });
  check([](Kernel& k) {
    for (int i = 0; i < 3; ++i) BLAMED("error: hang"), k.out.AllocTensor<float>();
  });
  check([](Kernel&) { BLAMED("error: hang"), WaitFlag<HardEvent::V_S>(EVENT_ID0); });
  check(
      [](Kernel&) {
        if (GetBlockIdx() != 2) BLAMED("error: hang"), SyncAll();
      },
      4);
  check([](Kernel&) { BLAMED("error: hang"), SyncAll(); }, 49);
  check([](Kernel& k) {
    while (BLAMED("error: hang"), k.y.GetValue(0) < 0) continue;
  });
  // A core that stops is the cause, and those that then wait for it are not reported.
  const std::string said = check(
      [](Kernel&) {
        if (GetBlockIdx() == 1) BLAMED("error: trap"), Trap();
        SyncAll();
      },
      4);
  EXPECT(said.find("hang") == std::string::npos && said.find("core 1") != std::string::npos);
}

void test_queues_and_events() {
  check([](Kernel& k) {
    const auto tensor = k.in.AllocTensor<float>();
    k.in.FreeTensor(tensor);
    BLAMED("warning: use-after-free"), Duplicate(tensor, 1.0f, 8);
  });
  check([](Kernel& k) {
    const auto tensor = k.in.AllocTensor<float>();
    for (int i = 0; i < 2; ++i) BLAMED("error: queue"), k.in.FreeTensor(tensor);
  });
  check([](Kernel& k) {
    for (int i = 0; i < 2; ++i) BLAMED("error: queue"), k.out.EnQue(k.out.AllocTensor<float>());
  });
  check([](Kernel&) { BLAMED("error: queue"), TQue<TPosition::VECIN, 1>().AllocTensor<float>(); });
  check([](Kernel&) { BLAMED("error: queue"), Duplicate(TBuf<>().Get<float>(), 1.0f, 8); });
  check([](Kernel& k) { BLAMED("warning: queue"), k.in.AllocTensor<float>(); });
  check([](Kernel&) { BLAMED("warning: event"), SetFlag<HardEvent::V_S>(EVENT_ID0); });
  check([](Kernel&) { BLAMED("error: event"), SetFlag<HardEvent::V_S>(8); });
  check([](Kernel& k) {
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> through;
    k.pipe.InitBuffer(through, 2, 256);
    for (int at = 0; at < kElements; at += 64) {
      auto tensor = through.AllocTensor<float>();
      DataCopy(tensor, k.x[at], 64);
      through.EnQue(tensor);
      tensor = through.DeQue<float>();
      DataCopy(k.y[at], tensor, 64);
      through.FreeTensor(tensor);
    }
  });
  for (int i = 0; i < kElements; ++i) EXPECT(y_memory[i] == i);
}

void test_what_a_card_lacks() {
  check([](Kernel& k) { BLAMED("warning: truncated"), DataCopy(k.a, k.x, 9); });
  check([](Kernel& k) {
    BLAMED("warning: truncated"), Compare(k.b.ReinterpretCast<uint8_t>(), k.a, k.a, CMPMODE::EQ, 9);
  });
  check([](Kernel& k) {
    const DataCopyExtParams ragged{1, 4, 0, 0, 0};
    BLAMED("warning: truncated"), DataCopyPad(k.a, k.x, ragged, {true, 0, 0, 0.0f});
  });
  check([](Kernel& k) {
    const auto narrow = k.a.ReinterpretCast<bfloat16_t>();
    BLAMED("error: unsupported"), Add(narrow, narrow, narrow, 8);
  });
  check([](Kernel& k) {
    BLAMED("error: unsupported"), Cast(k.b.ReinterpretCast<int8_t>(), k.a, RoundMode::CAST_RINT, 8);
  });
  check([](Kernel& k) {
    BLAMED("error: unsupported"), Cast(k.b.ReinterpretCast<int>(), k.a, RoundMode::CAST_NONE, 8);
  });
  check([](Kernel& k) {
    const auto wide = k.buffer(1024);
    Abs(wide, wide[8], 128);
    BLAMED("error: unsupported"), Abs(wide[8], wide, 128);
  });
  check([](Kernel& k) {
    TBuf<TPosition::A1> level_one;
    BLAMED("error: unsupported"), k.pipe.InitBuffer(level_one, 32);
  });
  check([](Kernel&) {
    BLAMED("error: unsupported"), KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
  });
}

// Without the checks a race goes by, but nothing may crash or hang.
void test_checks_off() {
  softNpuSetChecks(false);
  check([](Kernel& k) {
    DataCopy(k.a, k.x, 64);
    DataCopy(k.y, k.a, 64);
  });
  EXPECT(y_memory[63] == 63);
  check([](Kernel& k) { BLAMED("error: global-overflow"), DataCopy(k.y[kElements], k.a, 64); });
  check([](Kernel& k) { BLAMED("error: local-overflow"), Duplicate(k.a, 1.0f, 1 << 20); });
  check([](Kernel& k) { BLAMED("error: hang"), k.in.DeQue<float>(); });
}

}  // namespace

int main() {
  EXPECT(aclInit(nullptr) == ACL_SUCCESS && aclrtSetDevice(0) == ACL_SUCCESS);
  softNpuSetChecks(true);
  test_bounds();
  test_order();
  test_undefined_values();
  test_cores();
  test_hangs();
  test_queues_and_events();
  test_what_a_card_lacks();
  test_checks_off();
}
