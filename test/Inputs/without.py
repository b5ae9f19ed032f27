"""Runs a command as on a kernel or in a container that lacks some of the sandbox's layers."""

import ctypes
import errno
import os
import platform
import struct
import sys

UNSHARE = {"x86_64": 272, "aarch64": 97}[platform.machine()]
CALLS = {"namespaces": UNSHARE, "landlock": 444}
LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
FAIL, ALLOW = 0x00050000 | errno.ENOSYS, 0x7FFF0000
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, FILTER = 22, 38, 2

steps = [(LOAD, 0, 0, 0)]
for layer in sys.argv[1].split(","):
    steps += [(JUMP_IF_EQUAL, 0, 1, CALLS[layer]), (RETURN, 0, 0, FAIL)]
steps.append((RETURN, 0, 0, ALLOW))
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
program = struct.pack("HP", len(steps), ctypes.addressof(code))
prctl = ctypes.CDLL(None).prctl
if prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) or prctl(PR_SET_SECCOMP, FILTER, program, 0, 0):
    sys.exit("cannot install a seccomp filter")
os.execvp(sys.argv[2], sys.argv[2:])
