"""The installed package, after it has been moved, and its manners inside an application."""

import re
import shlex
from pathlib import Path

import halide as hl
import pytest
from projects import BUILD, EXAMPLES, PROGRAMS, assert_runs_five_systems, build_project, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", BUILD, "--prefix", folder / "installed", "--strip")
    return (folder / "installed").rename(folder / "moved")


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.rglob("libsylvite.a")).parent


@pytest.fixture(scope="module")
def flags(libraries):
    def of(package):
        path = libraries / "pkgconfig"
        return shlex.split(run("pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=path))

    return of


def symbols(*nm_arguments):
    """Each symbol's name and nm's letter for its kind."""
    rows = (line.split() for line in run("nm", "--format=posix", *nm_arguments).splitlines())
    return [(row[0], row[1]) for row in rows if not row[-1].endswith(":")]


def test_a_c_project_finds_both_libraries(prefix, tmp_path):
    build_project(EXAMPLES / "five_systems", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    for name, is_shared in (("five_systems", False), ("five_systems_shared", True)):
        assert_runs_five_systems(tmp_path / name)
        needed = run("ldd", tmp_path / name)
        assert ("libsylvite.so" in needed) == is_shared
        assert not re.search(r"^\s*lib(Halide|LLVM|python|vulkan)", needed, re.MULTILINE)


def test_the_vision_example_agrees_with_plain_loops(prefix, tmp_path):
    build_project(EXAMPLES / "vision_stages", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert 0 < float(run(tmp_path / "vision_stages").split()[-1]) < 0.004


def test_programs_of_the_first_release_still_run(prefix, flags, libraries, tmp_path):
    """The archive is never edited: it is `git archive` of these folders at the release."""
    run("tar", "-xf", Path(__file__).parent / "release-0.1.0.tar.gz", "-C", tmp_path)
    five_systems = tmp_path / "apps/examples/five_systems/five_systems.c"
    vision_stages = tmp_path / "apps/examples/vision_stages/vision_stages.cpp"

    def built(compiler, source):
        linking = [flag for flag in flags("sylvite") if not flag.startswith("-I")]
        program = tmp_path / source.stem
        headers = f"-I{tmp_path}/runtime/include"
        run(*compiler, headers, source, *linking, "-lm", f"-Wl,-rpath,{libraries}", "-o", program)
        return program

    assert_runs_five_systems(built(["cc"], five_systems))
    assert 0 < float(run(built(["c++", "-std=c++17"], vision_stages)).split()[-1]) < 0.004
    assert run(built(["cc"], PROGRAMS / "first_options.c")) == "all 10 structs were read\n"
    run("cc", "-fsyntax-only", f"-I{prefix}/include", five_systems, PROGRAMS / "first_options.c")
    run("c++", "-std=c++17", "-fsyntax-only", f"-I{prefix}/include", vision_stages)


@pytest.mark.parametrize("package", ["sylvite", "sylvite-static"])
def test_pkg_config_builds_strict_c99(flags, libraries, tmp_path, package):
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror"]
    source = EXAMPLES / "five_systems/five_systems.c"
    run("cc", *strict, source, *flags(package), "-o", tmp_path / "program")
    search_path = libraries if package == "sylvite" else ""
    assert_runs_five_systems(tmp_path / "program", LD_LIBRARY_PATH=search_path)


def test_the_shared_library_exports_the_listed_functions_and_no_more(prefix, libraries):
    listed = set((Path(__file__).parent / "exported_symbols.txt").read_text().split())
    exported = {name for name, _ in symbols("-D", "--defined-only", libraries / "libsylvite.so")}
    headers = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    # What the generated functions of users' operations call.
    runners = {f"sylvitek_run{family}" for family in ("", "_map", "_along_axes", "_window")}
    helpers = {"sylvitek_describe", "sylvitek_conversion", "sylvitek_float_conversion"}
    assert exported == listed | runners | helpers
    assert set(re.findall(r"SYLVITE_API[^;(#]*\b(sylvite_\w+)\(", headers)) == listed


def test_the_static_library_claims_no_foreign_name(libraries):
    external = symbols("--extern-only", libraries / "libsylvite.a")
    strong = [name for name, kind in external if kind in "TDBR"]
    assert strong and not [name for name in strong if "sylvite" not in name]
    assert not [name for name, _ in external if name.startswith("halide_")]


def test_a_program_pays_only_for_what_it_calls(flags, libraries, tmp_path):
    (tmp_path / "empty.c").write_text("int main(void) { return 0; }\n")
    run("cc", "-s", tmp_path / "empty.c", "-o", tmp_path / "empty")
    run("cc", "-s", PROGRAMS / "only_bf16.c", *flags("sylvite-static"), "-o", tmp_path / "bf16")
    assert run(tmp_path / "bf16") == "4049\n"
    assert (tmp_path / "bf16").stat().st_size - (tmp_path / "empty").stat().st_size < 200_000
    assert (libraries / "libsylvite.so").stat().st_size < 8_500_000


def test_dlclose_leaves_the_threads_their_code(prefix, libraries, tmp_path):
    run("cc", PROGRAMS / "unload.c", f"-I{prefix}/include", "-ldl", "-o", tmp_path / "unload")
    output = run(tmp_path / "unload", libraries / "libsylvite.so", SYLVITE_NUM_THREADS=4)
    assert output == "still mapped\n"


@pytest.mark.parametrize("sylvite_first", [True, False])
def test_an_application_keeps_its_own_halide_runtime(flags, tmp_path, sylvite_first):
    pipeline = tmp_path.parent / "doubled.a"
    if not pipeline.exists():
        x, y = hl.Var("x"), hl.Var("y")
        image = hl.ImageParam(hl.Float(32), 2, "image")
        doubled = hl.Func("doubled")
        doubled[x, y] = image[x, y] * 2
        doubled.parallel(y)
        doubled.compile_to_static_library(str(pipeline.with_suffix("")), [image], "doubled")
    archive, system = [], []
    for flag in flags("sylvite-static"):
        (archive if flag.endswith(".a") else system).append(flag)
    # Every object of the library is linked, so any clash of names shows.
    archives = ["-Wl,--whole-archive", *archive, "-Wl,--no-whole-archive"]
    archives.insert(3 if sylvite_first else 0, pipeline)
    includes = [f"-I{pipeline.parent}", f"-I{hl.install_dir()}/include"]
    run("cc", PROGRAMS / "own_halide.c", *includes, *archives, *system, "-o", tmp_path / "program")
    assert run(tmp_path / "program", SYLVITE_NUM_THREADS=4).splitlines() == [
        "pipeline: status 0, errors 0, loops 1, Sylvite's message ''",
        "bad pipeline call: status -4, errors 1, loops 1, Sylvite's message ''",
        "pow: status 0, errors 1, loops 1, Sylvite's message ''",
        "bad to_bf16 call: status 2, errors 1, loops 1, Sylvite's message 'out has type f32'",
        "pipeline: status 0, errors 1, loops 2, Sylvite's message 'out has type f32'",
        "(2 * 3)^2 * 2 = 72",
    ]
