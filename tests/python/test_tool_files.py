"""How the tool reads .npy files, and that its output appears whole or not at all."""

import os
import pty
import resource
import signal
import struct
import subprocess
import time

import numpy as np
import pytest

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def npy(text, data=b"", version=b"\x01\x00"):
    length = struct.pack("<H" if version[0] == 1 else "<I", len(text))
    return b"\x93NUMPY" + version + length + text.encode() + data


def header(descr="'<f4'", order="False", shape="(2, 3)"):
    return f"{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n"


def copy(source, target):
    return "convert", source, "-o", target, "--to", "f32"


@pytest.fixture
def source(tmp_path):
    np.save(tmp_path / "in.npy", X)
    return tmp_path / "in.npy"


@pytest.fixture
def large(tmp_path):
    """64 GiB of zeros that take no space."""
    path = tmp_path / "large.npy"
    with path.open("wb") as file:
        file.write(npy(header(shape=f"({1 << 34},)")))
        file.truncate(file.tell() + (4 << 34))
    yield path
    path.unlink()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_versions(tool, source, version):
    with source.open("wb") as file:
        np.lib.format.write_array(file, X, version)
    tool(*copy(source, source))
    np.testing.assert_array_equal(np.load(source), X)


@pytest.mark.parametrize(
    "text",
    [
        header(descr="u'<f4'", shape="(2L, 3L)"),
        '{"shape":(2,3,),"fortran_order":False,"descr":"=f4"}',
        header(descr="'f4'") + " " * 1001,
    ],
    ids=["python2", "compact", "padded"],
)
def test_headers_from_other_writers(tool, source, text):
    source.write_bytes(npy(text, X.tobytes()))
    tool(*copy(source, source))
    np.testing.assert_array_equal(np.load(source), X)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "byte 0: the file is empty"),
        (b"1,2,3\n", "byte 0: not a .npy file"),
        (b"PK\x03\x04", "zip archive"),
        (b"\x93NUMPY\x01", "byte 7: the file ends in its header"),
        (npy(header(), version=b"\x04\x00"), "byte 6: the version is 4.0"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "byte 8: the header claims 4294967307 bytes"),
        (npy(header() + " " * 200000, version=b"\x02\x00"), "the limit is 131072"),
        (npy(header(), bytes(23)), "with 23 of the 24 bytes that the shape (2, 3) needs"),
        (npy(header(), bytes(30)), "6 more bytes follow the array"),
        (npy(header(shape=f"({1 << 50},)")), "with 0 of the 4503599627370496 bytes"),
        (npy(header(shape=f"({1 << 62}, 4)")), "is too large"),
        (npy(header(shape=f"({1 << 64},)")), "an extent must be"),
        (npy(header(shape="(-1,)")), "byte 61: an extent must be"),
        (npy(header(shape=str((1,) * 13)), bytes(4)), "more than 12 axes"),
        (npy(header(descr="'|O'")), "pickled Python objects"),
        (npy(header(descr="[('a', '<f4')]")), "structured arrays"),
        (npy(header(descr="'<f16'")), "'<f16' is not supported"),
        (npy(header(descr="'<i4'"), bytes(24)), "is '<i4', but must be f16, bf16, f32 or f64"),
        (npy(header(order="0")), "True or False"),
        (npy("{'descr': '<f4'}"), "must have 'descr', 'fortran_order' and 'shape'"),
        (npy("{'descr': '<f4', 'descr': '<f8'}"), "'descr' twice"),
        (npy("{'descr"), "does not end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_npy(tool, source, contents, cause):
    source.write_bytes(contents)
    line = tool.fails("pow", source, "-o", source, "--exponent", 2)
    assert line.startswith(f"sylvite: {source}: ")
    assert cause in line
    assert list(source.parent.iterdir()) == [source]
    assert source.read_bytes() == contents


def test_bad_paths(tool, source, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "cannot read: No such file" in tool.fails(*copy(tmp_path / "absent.npy", source))
    assert "exists and is not a folder" in tool.fails(*copy(tmp_path, source))
    assert "is a pipe" in tool.fails(*copy(tmp_path / "pipe", source))
    assert "cannot write: No such file" in tool.fails(*copy(source, tmp_path / "absent/out.npy"))
    assert "cannot write: Is a directory" in tool.fails(*copy(source, tmp_path))


def test_out_is_in(tool, source):
    source.chmod(0o640)
    tool("pow", source, "-o", source, "--exponent", 2)
    np.testing.assert_array_equal(np.load(source), X**2)
    assert source.stat().st_mode & 0o777 == 0o640
    assert list(source.parent.iterdir()) == [source]


def test_out_is_a_link(tool, source, tmp_path):
    (tmp_path / "link.npy").symlink_to("target.npy")
    tool(*copy(source, tmp_path / "link.npy"), umask=0o027)
    assert (tmp_path / "link.npy").is_symlink()
    np.testing.assert_array_equal(np.load(tmp_path / "target.npy"), X)
    assert (tmp_path / "target.npy").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("words", ["convert --to bf16", "pow --exponent 2"])
def test_running_out_of_space_keeps_the_old_file(tool, source, words):
    np.save(source, np.ones(1 << 16, np.float32))
    before = source.read_bytes()

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    line = tool.fails(*words.split(), source, "-o", source, preexec_fn=limit_file_size)
    assert f"{source}: cannot write" in line
    assert source.read_bytes() == before
    assert list(source.parent.iterdir()) == [source]


@pytest.mark.parametrize("name", ["TERM", "XCPU", "ALRM", "USR1", "PIPE", "ABRT", "RTMIN"])
def test_a_fatal_signal_leaves_nothing(tool, large, tmp_path, name):
    def without_core_dumps():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    number = getattr(signal, f"SIG{name}")
    command = [tool.path, *copy(large, tmp_path / "out.npy")]
    with subprocess.Popen(command, preexec_fn=without_core_dumps) as process:
        while process.poll() is None and not any(
            path != large and path.stat().st_size for path in tmp_path.iterdir()
        ):
            time.sleep(0.001)
        process.send_signal(number)
    assert process.returncode == -number
    assert list(tmp_path.iterdir()) == [large]


def test_progress_on_a_terminal(tool, large):
    screen, terminal = pty.openpty()
    command = [tool.path, *copy(large, "/dev/stdout")]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        shown = os.read(screen, 100)
        process.terminate()
    os.close(screen)
    assert b"converting" in shown
    assert b"%" in shown
