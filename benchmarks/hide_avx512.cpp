// Preloaded, this makes the CPUID instruction fault, and answers it as a CPU with only AVX2 would.
// It holds every library to AVX2, even one that has no setting for that, as ONNX Runtime has none.
#include <asm/prctl.h>
#include <cpuid.h>
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

namespace {

bool allow_cpuid(bool allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed) == 0; }

void answer(int, siginfo_t*, void* context) {
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (std::memcmp(reinterpret_cast<const void*>(registers[REG_RIP]), "\x0f\xa2", 2) != 0) {
    signal(SIGSEGV, SIG_DFL);  // A real fault, which now repeats.
    return;
  }
  const unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX];
  unsigned eax, ebx, ecx, edx;
  allow_cpuid(true);
  __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
  allow_cpuid(false);
  if (leaf == 7 && subleaf == 0) ebx &= ~0xDC230000, ecx &= ~0x5842, edx &= ~0x03C0010C;
  if (leaf == 7 && subleaf == 1) eax = edx = 0;  // AVX-VNNI, bfloat16 and AVX10.
  registers[REG_RAX] = eax, registers[REG_RBX] = ebx;
  registers[REG_RCX] = ecx, registers[REG_RDX] = edx;
  registers[REG_RIP] += 2;
}

[[gnu::constructor]] void start() {
  // The compiler proper has a handler of its own. Its driver has already decided -march=native.
  if (std::strstr(program_invocation_short_name, "cc1")) return;
  struct sigaction action = {};
  action.sa_sigaction = answer;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  if (allow_cpuid(false)) return;
  std::perror("this CPU or kernel cannot make CPUID fault");
  _exit(1);
}

}  // namespace
