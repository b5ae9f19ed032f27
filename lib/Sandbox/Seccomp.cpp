#include "Layers.h"
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace kassay::sandbox {

#ifdef __x86_64__
static constexpr uint32_t Architecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
static constexpr uint32_t Architecture = AUDIT_ARCH_AARCH64;
#endif

bool restrictSystemCalls() {
  constexpr uint32_t Deny = SECCOMP_RET_ERRNO | EPERM;
  constexpr uint32_t Pretend = SECCOMP_RET_ERRNO;
  constexpr uint32_t FirstX32Call = 0x40000000;

  std::vector<sock_filter> Code;
  auto Load = [&](uint32_t Offset) {
    Code.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, Offset));
  };
  auto Return = [&](uint32_t Action) {
    Code.push_back(BPF_STMT(BPF_RET | BPF_K, Action));
  };
  auto ReturnIf = [&](uint16_t Test, uint32_t Operand, uint32_t Action) {
    Code.push_back({uint16_t(BPF_JMP | Test | BPF_K), 0, 1, Operand});
    Return(Action);
  };
  auto ReturnUnless = [&](uint32_t Operand, uint32_t Action) {
    Code.push_back({BPF_JMP | BPF_JEQ | BPF_K, 1, 0, Operand});
    Return(Action);
  };

  Load(offsetof(seccomp_data, arch));
  ReturnUnless(Architecture, SECCOMP_RET_KILL_PROCESS);
  Load(offsetof(seccomp_data, nr));
  ReturnIf(BPF_JGE, FirstX32Call, Deny);
  for (uint32_t Call :
       {SYS_connect, SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev,
        SYS_open_by_handle_at, SYS_io_uring_setup, SYS_unshare, SYS_setns,
        SYS_mount, SYS_bpf, SYS_keyctl, SYS_add_key, SYS_request_key})
    ReturnIf(BPF_JEQ, Call, Deny);
  // Everything stays in one process group, which one signal ends. ninja stops
  // if it is refused a group, so it is told that it has one.
  for (uint32_t Call : {SYS_setsid, SYS_setpgid})
    ReturnIf(BPF_JEQ, Call, Pretend);

  // Landlock does not cover a file's mode, owner, times or attributes. Copying
  // and linking set them on their own files, so these succeed and do nothing.
  constexpr uint32_t Fchmodat2 = 452, Setxattrat = 463, Removexattrat = 466;
  for (uint32_t Call : std::initializer_list<uint32_t>{
#ifdef __x86_64__
           SYS_chmod,        SYS_chown,     SYS_lchown,      SYS_utime,
           SYS_utimes,       SYS_futimesat,
#endif
           SYS_fchmod,       SYS_fchmodat,  Fchmodat2,       SYS_fchown,
           SYS_fchownat,     SYS_utimensat, SYS_setxattr,    SYS_lsetxattr,
           SYS_fsetxattr,    Setxattrat,    SYS_removexattr, SYS_lremovexattr,
           SYS_fremovexattr, Removexattrat})
    ReturnIf(BPF_JEQ, Call, Pretend);
  // The CUDA driver makes local sockets. Those of the datagram kind could
  // reach a server without connect().
  Code.push_back({BPF_JMP | BPF_JEQ | BPF_K, 2, 0, SYS_socketpair});
  ReturnUnless(SYS_socket, SECCOMP_RET_ALLOW);
  Load(offsetof(seccomp_data, args[0]));
  ReturnUnless(AF_UNIX, Deny);
  Load(offsetof(seccomp_data, args[1]));
  Code.push_back(BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 0xf));
  ReturnIf(BPF_JEQ, SOCK_STREAM, SECCOMP_RET_ALLOW);
  ReturnIf(BPF_JEQ, SOCK_SEQPACKET, SECCOMP_RET_ALLOW);
  Return(Deny);

  sock_fprog Program = {static_cast<uint16_t>(Code.size()), Code.data()};
  // Without the flag some kernels slow a filtered process down, against
  // speculation, and the submission would lose time that the reference keeps.
  return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                   SECCOMP_FILTER_FLAG_SPEC_ALLOW, &Program) == 0;
}

} // namespace kassay::sandbox
