"""Inlines primitives into Halide's LLVM IR, optimises it again and emits the object."""

import argparse
import os
import re
from pathlib import Path

import llvmlite.binding as llvm


def module_flag(code: str, name: str) -> str:
    found = re.search(rf'!"{name}", !"([^"]*)"', code)
    return found[1] if found else ""


def in_own_sections(code: str) -> str:
    """What -ffunction-sections does, which llvmlite cannot ask for: linkers drop unused kernels."""
    definition = (
        r"(?m)^(define (?!internal|private)[^@\n]*@(\w+)\(.*?)((?: align \d+)?(?: !\S+)*) \{$"
    )
    return re.sub(definition, r'\1 section ".text.\2"\3 {', code)


def compile_object(code: str, primitives: str, more_features: str) -> bytes:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    for option in os.environ.get("HL_LLVM_ARGS", "").split():
        llvm.set_option("", option)

    code = re.sub(r"(?m)^declare .*@sylvite_llvm_.*$", "", code)
    code = re.sub(r'(?m)^(target triple = "x86_64)-\w+-windows.*', r'\1-w64-windows-gnu"', code)
    if re.search(r'(?m)^target triple = ".*linux', code):
        code = in_own_sections(code)
    features = ",".join(filter(None, [module_flag(code, "halide_mattrs"), more_features]))
    code = re.sub(r'"target-features"="[^"]*"', f'"target-features"="{features}"', code)
    module = llvm.parse_assembly(code + primitives)
    module.verify()
    machine = llvm.Target.from_triple(module.triple).create_target_machine(
        module_flag(code, "halide_mcpu_target"), features, opt=3, reloc="pic", codemodel="small"
    )
    # As in Halide, only the schedule unrolls and vectorises loops.
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.loop_interleaving = False
    tuning.slp_vectorization = True
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("code", "primitives", "object"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--features", default="", help="LLVM's, beyond those of Halide's target")
    options = parser.parse_args()
    texts = options.code.read_text(), options.primitives.read_text()
    options.object.write_bytes(compile_object(*texts, options.features))


if __name__ == "__main__":
    main()
