"""Finds the vector loops of arm64 kernels, and estimates them with llvm-mca.

usage: python tests/portability/neon_loops.py build/linux-arm64/generators/*.o
"""

import re
import subprocess
import sys
from dataclasses import dataclass

CORES = ["cortex-a55", "cortex-a72"]
BRANCH = re.compile(r"(?:b|b\.\w+|[ct]bn?z)\s.*?(0x[0-9a-f]+) <")
ONE_LANE = re.compile(r"(mov|umov|smov|ins|ld1|st1)\s.*\.[bhsd]( \})?\[\d+\]")
SCALAR_FLOAT = re.compile(r"f(?!mov)\w+\s+[hsd]\d+, [hsd]\d")
STACK_VECTOR = re.compile(r"(ldu?r|stu?r|ldp|stp)\s+[qd]\d+.*\[(sp|x29)")


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def kernels_in(path):
    """The names of an object's kernels."""
    listing = output_of("llvm-nm", "--defined-only", "--format=just-symbols", path)
    return re.findall(r"^_?(sylvitek_\w+)_argv$", listing, re.MULTILINE)


def instructions(path, kernel):
    """The kernel's, by address. One that Armv8.0 lacks reads "<unknown>"."""
    options = "--no-show-raw-insn", "--mcpu=cortex-a53", f"--disassemble-symbols={kernel}"
    listing = output_of("llvm-objdump", *options, path)
    found = re.findall(r"^ *([0-9a-f]+): *\t([^/;\n]*)", listing, re.MULTILINE)
    return {int(address, 16): text.replace("\t", " ").strip() for address, text in found}


def moved_bytes(text, direction):
    """Of whole vector registers, to or from memory other than the stack."""
    if STACK_VECTOR.match(text):
        return 0
    if found := re.match(direction + r"(u?r|p) ([qd])\d", text):
        return (2 if found[1] == "p" else 1) * (16 if found[2] == "q" else 8)
    if re.match(direction + r"[1-4] \{[^}]*\},", text):
        return 16 * len(re.findall(r"\.(16b|8h|4s|2d)", text)) or 8 * text.count(".")
    return 0


@dataclass
class Loop:
    body: list[str]

    def count(self, pattern):
        return sum(bool(pattern.match(text)) for text in self.body)

    @property
    def loaded(self):
        return sum(moved_bytes(text, "ld") for text in self.body)

    @property
    def stored(self):
        return sum(moved_bytes(text, "st") for text in self.body)

    @property
    def scalarised(self):
        return self.count(ONE_LANE) + self.count(SCALAR_FLOAT)

    @property
    def spills(self):
        return sum(bool(STACK_VECTOR.match(text)) for text in self.body if text.startswith("st"))

    @property
    def reloads(self):
        """Constants that the loop keeps on the stack are among these."""
        return self.count(STACK_VECTOR) - self.spills

    def cycles(self, core):
        source = "\n".join(re.sub(r"0x[0-9a-f]+ <.*", "start", text) for text in self.body)
        mca = ["llvm-mca", "-mtriple=aarch64", f"-mcpu={core}", "-iterations=20"]
        report = output_of(*mca, input=f"start:\n{source}\n")
        return int(re.search(r"Total Cycles: *(\d+)", report)[1]) / 20


def vector_loops(path, kernel):
    """The innermost loops that load whole vectors."""
    code = instructions(path, kernel)
    spans = []
    for address, text in code.items():
        if (branch := BRANCH.match(text)) and int(branch[1], 16) <= address:
            spans.append((int(branch[1], 16), address))
    loops = [
        Loop([code[address] for address in range(start, end + 4, 4)])
        for start, end in spans
        if not any(start <= a and b < end for a, b in spans)
    ]
    leaves = re.compile(r"(b |ret)")
    return [loop for loop in loops if loop.loaded and not any(map(leaves.match, loop.body[:-1]))]


def main():
    print(f"{'kernel':<28} insns loaded stored scalar spills reloads", *CORES)
    for path, kernel in ((file, name) for file in sys.argv[1:] for name in kernels_in(file)):
        for loop in vector_loops(path, kernel):
            counts = len(loop.body), loop.loaded, loop.stored
            faults = loop.scalarised, loop.spills, loop.reloads
            print(
                f"{kernel.removeprefix('sylvitek_').removesuffix('_neon'):<27}",
                *(f"{count:>6}" for count in (*counts, *faults)),
                *(f"{loop.cycles(core):>10.1f}" for core in CORES),
            )


if __name__ == "__main__":
    main()
