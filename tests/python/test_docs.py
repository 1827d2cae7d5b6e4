"""Runs the manual's snippets and commands, and holds its signatures and links against the tree.

New pages and snippets are found by themselves. A page's Python snippets share their variables and
assert their own results. A C or C++ snippet is a function's body, which may begin with includes and
static functions. One that quotes a source file of the tree is tested there instead.
"""

import ast
import functools
import inspect
import json
import re
import shlex
import subprocess

import ml_dtypes
import numpy as np
import pytest
from conftest import BUILD
from manual import PAGES, ROOT, code_spans, prose, snippets
from optional import torch

import sylvite

NEED_A_GENERATOR = {"adding-an-operation.md", "generating.md"}
each_page = pytest.mark.parametrize("page", PAGES)


@functools.cache
def source_lines():
    """For each source file, its lines without their indentation."""
    folders = ["apps", "generators", "runtime", "schedules", "tests"]
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    sources = (path for path in paths if path.suffix in (".c", ".cpp", ".h", ".hpp", ".py"))
    return [{line.strip() for line in path.read_text().splitlines()} for path in sources]


def unquoted(page, language):
    def is_quoted(text):
        lines = {line.strip() for line in text.splitlines()} - {"", "..."}
        return any(lines <= source for source in source_lines())

    return [(line, text) for line, text in snippets(page, language) if not is_quoted(text)]


def runnable(page, language):
    return [] if page in NEED_A_GENERATOR else unquoted(page, language)


@pytest.mark.parametrize("page", sorted(NEED_A_GENERATOR))
def test_generator_snippets_quote_tested_sources(page):
    assert page in PAGES
    if lines := [line for kind in ("c", "cpp", "python") for line, _ in unquoted(page, kind)]:
        pytest.skip(f"the snippets at lines {lines} need a generator built, and quote no source")


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page, "python")])
def test_python_snippets(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.random.default_rng(0).uniform(0.5, 2, (1, 116, 28, 28)).astype(np.float32)
    names = {"np": np, "ml_dtypes": ml_dtypes, "torch": torch, "sylvite": sylvite, "x": x}
    for line, text in runnable(page, "python"):
        assert re.search(r"\bassert", text), f"{page}:{line} shows no result"
        exec(compile("\n" * (line - 1) + text, str(PAGES[page]), "exec"), names)


# What a snippet may use without declaring it. `input` is all ones, and `output` starts as zeros.
C_PRELUDE = """
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sylvite/sylvite.h>
#include <sylvite/vulkan.h>
#ifdef __cplusplus
#include <vector>
#include <sylvite/sylvite.hpp>
#include <sylvite/vulkan.hpp>
#endif
static float input[1 << 20], output[1 << 20];
static void reset(void) {
    for (int i = 0; i < 1 << 20; ++i) input[i] = 1, output[i] = 0;
}
"""
OUTSIDE_FUNCTIONS = re.compile(r"^(#include[^\n]*|static [^\n]*\{\n.*?^\})\n", re.M | re.S)


@pytest.mark.parametrize(("language", "compiler"), [("c", "cc"), ("cpp", "c++ -std=c++17")])
def test_c_and_cpp_snippets(language, compiler, tmp_path):
    program, calls = C_PRELUDE, ""
    for page in PAGES:
        for line, text in runnable(page, language):
            assert "assert(" in text, f"{page}:{line} shows no result"
            name = re.sub(r"\W", "_", f"{page}_{line}")
            program += "\n".join(OUTSIDE_FUNCTIONS.findall(text))
            body = OUTSIDE_FUNCTIONS.sub(lambda match: "\n" * match[0].count("\n"), text)
            program += f'\nstatic void {name}(void) {{\n#line {line} "{page}"\n{body}}}\n'
            calls += f"reset(); {name}();\n"
    assert calls
    source = tmp_path / f"snippets.{language}"
    source.write_text(f"{program}int main(void) {{\n{calls}}}\n")
    folder = BUILD.resolve()
    flags = [f"-I{ROOT}/runtime/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-fopenmp"]
    for command in ([*compiler.split(), source, *flags, "-lsylvite", "-lm"], ["./a.out"]):
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")


def test_json_snippets():
    assert [json.loads(text) for page in PAGES for _, text in snippets(page, "json")]


def test_tool_commands(tool, tmp_path):
    """Each flag exists, and a command whose files are all placeholders succeeds."""
    np.save(tmp_path / "IN.npy", np.ones((2, 6, 4, 4), np.float32))
    (tmp_path / "IN.tns").write_text("2 1 1 5\n1 2 1 6\n")
    ran = 0
    for page in PAGES:
        for line in re.findall(r"^    (?:sylvite|\./dev run) (\w.*)", prose(page), re.MULTILINE):
            command = line.split()[0]
            assert set(re.findall(r"--\w+", line)) <= set(
                re.findall(r"--\w+", tool(command, "--help"))
            ), f"{page}: {line}"
            required = re.sub(r"\[.*\]\S*|\|\S+|\(.*\)", "", line)
            suffix = ".tns" if command == "sort" else ".npy"
            words = [w + suffix if w in ("IN", "OUT") else w for w in shlex.split(required, True)]
            if {"IN" + suffix, "OUT" + suffix} == set(filter(re.compile(r"[A-Z]").match, words)):
                tool(*words, cwd=tmp_path)
                (tmp_path / f"OUT{suffix}").unlink()
                ran += 1
    assert ran >= 8


@each_page
def test_signatures(page):
    """A call with a bare * in it is a signature, which may leave parameters out."""
    for text in code_spans(prose(page)) + re.findall(r"^    (\S.*)", prose(page), re.MULTILINE):
        if match := re.match(r"(?:sylvite\.)?(\w+)(\([^#]*, \*, [^#]*\))", text):
            real = inspect.signature(getattr(sylvite, match[1])).parameters
            written = ast.parse(f"def f{match[2].replace(', ...', ', _')}: pass").body[0].args
            assert [argument.arg for argument in written.args] == list(real)[: len(written.args)]
            for argument, default in zip(written.kwonlyargs, written.kw_defaults, strict=True):
                if argument.arg != "_" and not isinstance(default, ast.Name | ast.Attribute):
                    value = ast.literal_eval(default) if default else inspect.Parameter.empty
                    assert real[argument.arg].default == value, text


@each_page
def test_links_and_paths(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    for span in code_spans(prose(page)):
        if re.fullmatch(r"(apps|cmake|generators|runtime|schedules|tests)/[a-z0-9_./]+", span):
            assert (ROOT / span).exists(), span
