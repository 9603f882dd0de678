"""Stands in for a GPU, so that everything up to the launch runs as it would there.

numba-cuda compiles each kernel to PTX for an H100 and lays out its arguments. The launch then runs the same LLVM code,
built for this CPU, one thread after another from the last to the first.
"""

import ctypes
import re
from functools import cache
from types import SimpleNamespace

import llvmlite.binding as llvm
from devices import LoopDriver

from games.cuda.compiling import cuda
from multiagent_envs.core.device.driver import Driver

H100 = SimpleNamespace(compute_capability=(9, 0))
_MATHS = ("sin", "cos", "sqrt", "exp", "log", "pow", "fabs", "floor", "ceil", "fmin", "fmax", "fmod", "tanh", "hypot")


def install(monkeypatch):
    from numba.cuda import api, codegen, dispatcher
    from numba.cuda.cudadrv import devices, driver

    context = SimpleNamespace(device=H100)
    monkeypatch.setattr(dispatcher, "get_current_device", lambda: H100)
    monkeypatch.setattr(devices, "get_context", lambda *_: context)
    monkeypatch.setattr(api, "current_context", lambda *_: context)
    monkeypatch.setattr(cuda, "from_cuda_array_interface", api.from_cuda_array_interface.__wrapped__)
    monkeypatch.setattr(codegen.JITCUDACodegen, "magic_tuple", lambda _: "emulated")
    monkeypatch.setattr(codegen.CUDACodeLibrary, "get_cufunc", lambda library: SimpleNamespace(kernel=library))
    monkeypatch.setattr(dispatcher._Kernel, "bind", lambda _: None)
    monkeypatch.setattr(driver, "_to_core_stream", lambda stream: stream)
    monkeypatch.setattr(dispatcher, "LaunchConfig", SimpleNamespace)
    monkeypatch.setattr(dispatcher, "launch", _launch)
    return EmulatedDriver


class EmulatedDriver(LoopDriver):
    run = Driver.launch


def _launch(stream, config, library, *arguments):
    engine, kernel = _built_for_this_cpu(library)
    registers = {
        name: ctypes.c_int32.from_address(engine.get_global_value_address(name)) for name in ("tid", "ctaid", "ntid")
    }
    values = [ctypes.c_int64(value) if isinstance(value, int) else value for value in arguments]
    registers["ntid"].value = config.block[0]
    for thread in reversed(range(config.grid[0] * config.block[0])):
        registers["ctaid"].value, registers["tid"].value = divmod(thread, config.block[0])
        kernel(*values)


@cache
def _built_for_this_cpu(library):
    assert ".entry" in library.get_asm_str()
    machine = llvm.Target.from_default_triple().create_target_machine(opt=0, jit=True)
    module = llvm.parse_assembly(
        "".join(
            f"@{name} = global i32 0\ndefine i32 @read.{name}.x() {{\n%v = load i32, ptr @{name}\nret i32 %v\n}}\n"
            for name in ("tid", "ctaid", "ntid")
        )
    )
    for source in library.llvm_strs:
        source = re.sub(r"^target (triple|datalayout).*", "", source, flags=re.MULTILINE)
        source = source.replace("llvm.nvvm.read.ptx.sreg", "read")
        source = source.replace("__nv_isfinited", "finite")
        source = re.sub(rf"__nv_((?:{'|'.join(_MATHS)})f?)\b", r"\1", source)
        module.link_in(llvm.parse_assembly(source))
    missing = [each.name for each in module.functions if each.is_declaration and "nv" in each.name[:9]]
    assert not missing, f"the emulation lacks {missing}"
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine, ctypes.CFUNCTYPE(None)(engine.get_function_address(library._entry_name))
