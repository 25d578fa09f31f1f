"""What the kernels need from Numba and LLVM. Nothing here knows about networks."""
