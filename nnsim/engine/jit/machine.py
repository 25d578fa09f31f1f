"""The processor's vector width."""

import os
import platform

from llvmlite import binding

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
_HAS_AVX512 = IS_X86 and binding.get_host_cpu_features().get("avx512f", False)

# float32 values per vector. NNSIM_LANES lets the tests run another processor's layout.
LANES = int(os.environ.get("NNSIM_LANES") or (16 if _HAS_AVX512 else 8))
