import gzip
import math
import random
import resource
from decimal import Decimal

import numpy as np
import pytest
import scipy.io

BANNER = "%%MatrixMarket matrix coordinate real general\n"
CLEAN = BANNER + "% a note\n3 4 3\n3 1 -0.27\n1 4 1500\n1 2 2e-9\n"
SORTED = BANNER + "% a note\n3 4 3\n1 2 2e-9\n1 4 1500\n3 1 -0.27\n"


@pytest.fixture
def sort(tool, tmp_path):
    def run(text, *options, name="in.mtx"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        out = tmp_path / ("out" + path.suffixes[0])
        tool("sort", path, "-o", out, *options)
        return out.read_bytes().decode()

    return run


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n \t\n   "),
        "\n  " + CLEAN,
        "\ufeff" + CLEAN,
        CLEAN[1:],
        CLEAN.replace(BANNER, BANNER.upper()),
        CLEAN.replace("3 1 ", "3\t 1\t"),
        CLEAN.replace("3 1 ", "+03 1.000000000000000000e+00 "),
        CLEAN.replace("-0.27", "-.27").replace("1500", "+1.5D+03").replace("2e-9", ".0000000020"),
        CLEAN.replace("% a note\n", "") + "% a note\n",
        CLEAN.replace("% a note\n", "").replace("1500", "1500. % a note"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_reads_a_matrix_as_people_save_it(sort, text):
    assert sort(text) == SORTED


@pytest.mark.parametrize("field", ["real", "integer", "complex", "pattern"])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric", "hermitian"])
@pytest.mark.parametrize("coalesce", [False, True])
def test_scipy_reads_the_same_matrix(sort, tmp_path, field, symmetry, coalesce):
    draw = random.Random(1)
    cells = [(row, column) for row in range(2, 12) for column in range(1, row)]
    # A repeated cell of a pattern is one entry once coalesced, but SciPy would sum it to 2.
    cells = draw.sample(cells, 40) if field == "pattern" else draw.choices(cells, k=90)
    value = {
        "real": lambda: f" {draw.randint(-999, 999) / 64}",
        "integer": lambda: f" {draw.randint(-(2**58), 2**58)}",
        "complex": lambda: f" {draw.randint(-99, 99) / 8:e} {draw.randint(-99, 99)}",
        "pattern": lambda: "",
    }[field]
    header = f"%%MatrixMarket matrix coordinate {field} {symmetry}\n%kept \n"
    text = header + f"11 11 {len(cells)}\n" + "".join(f"{r} {c}{value()}\n" for r, c in cells)

    result = sort(text, *(["--coalesce"] if coalesce else []))

    assert result.startswith(header)
    written = [tuple(map(int, line.split()[:2])) for line in result.splitlines()[3:]]
    assert written == sorted(set(cells) if coalesce else cells)
    before, after = (scipy.io.mmread(tmp_path / name).toarray() for name in ("in.mtx", "out.mtx"))
    np.testing.assert_array_equal(after, before, strict=True)


def test_keeps_every_digit_of_every_value(sort):
    draw = random.Random(2)

    def digits():
        return "".join(draw.choices("0001234567890", k=draw.choice([0, 1, 2, 5, 8, 9, 15, 17, 40])))

    values = ["9007199254740993", "-0.0", "1e999", "4.9e-324", "inf", "-Infinity"]
    values += [f"-{'9' * n}e{point - n}" for n in (1, 17, 18) for point in (-30, -29, 0, 16, 17)]
    for _ in range(3000):
        exponent = draw.choice(["", f"e{draw.randint(-25, 25)}", f"E+{draw.randint(0, 400):03}"])
        values.append(f"{draw.choice(['', '-', '+'])}{digits()}.{digits() or '0'}{exponent}")
    result = sort("".join(f"7 {value}\n" for value in values), name="in.tns")
    for line, value in zip(result.splitlines(), values, strict=True):
        kept = Decimal(line.split()[1])
        assert (kept, kept.is_signed()) == (Decimal(value), Decimal(value).is_signed())
    assert sort("1 NaN\n", name="in.tns") == "1 nan\n"


def test_sums_integers_of_any_size_exactly(sort):
    draw = random.Random(3)
    runs = [[2**63 - 1, 1], [5, -5], [-(2**63), -1], [2**53, 1]]
    for _ in range(200):
        bound = 10 ** draw.randint(0, 30)
        runs.append([draw.randint(-bound, bound) for _ in range(draw.randint(1, 12))])
    text = "".join(f"{index} {term}\n" for index, run in enumerate(runs) for term in run)
    expected = "".join(f"{index} {sum(run)}\n" for index, run in enumerate(runs))
    assert sort(text, "--coalesce", name="in.tns") == expected


def test_sums_other_numbers_as_doubles(sort):
    text = "2 0.1\n1 0.12345678901234567890123\n2 0.2\n2 3\n"
    expected = f"1 0.12345678901234567890123\n2 {math.fsum([0.1, 0.2, 3])}\n"
    assert sort(text, "--coalesce", name="in.tns") == expected


def test_integers_may_have_an_exponent(sort):
    banner = BANNER.replace("real", "integer") + f"{10**18} 1 3\n"
    expected = f"1 1 {10**16}\n2 1 {-125 * 10**298}\n{10**18} 1 7\n"
    assert sort(banner + "1e+18 1 70e-1\n2 1 -1.25E300\n1 1 1e+16\n") == banner + expected
    summed = sort(banner + "1 1 1e+16\n1 1 1\n1 1 1e20\n", "--coalesce")
    assert summed.endswith(f"\n1 1 {10**20 + 10**16 + 1}\n")


@pytest.mark.parametrize(
    ("reduce", "expected"),
    [
        ("sum", "3 1 nan"),
        ("mean", "1 0.25 nan"),
        ("min", "-4 -0 nan"),
        ("max", "5 0.50000000000000000001 nan"),
        ("first", "2 0.5 inf"),
        ("last", "-4 -0 1"),
    ],
)
def test_reductions(sort, reduce, expected):
    text = "3 inf\n2 .5\n1 2\n2 0\n3 NaN\n1 5\n2 0.50000000000000000001\n1 -4\n2 -0.0\n3 1\n"
    result = sort(text, "--reduce", reduce, name="in.tns")
    assert result == "".join(f"{i} {value}\n" for i, value in enumerate(expected.split(), 1))


@pytest.mark.parametrize("reduce", [min, max])
def test_extremes_compare_every_digit(sort, reduce):
    draw = random.Random(5)
    magnitudes = ["0", "inf", "1e999", "1e-999", "9", "10", "1.5", "1.25", "0.02", "15e16", "2e-9"]
    magnitudes += [str(2**64), str(2**64 + 1), "150000000000000001"]
    runs = [[draw.choice("+-") + m for m in draw.sample(magnitudes, 2)] for _ in range(500)]
    text = "".join(f"{index} {term}\n" for index, run in enumerate(runs) for term in run)
    result = sort(text, "--reduce", reduce.__name__, name="in.tns")
    found = [Decimal(line.split()[1]) for line in result.splitlines()]
    assert found == [reduce(map(Decimal, run)) for run in runs]


@pytest.mark.parametrize(
    ("field", "value", "reduce"), [("integer", "1", "mean"), ("complex", "1 2", "max")]
)
def test_refuses_a_reduction_that_the_field_cannot_take(tool, tmp_path, field, value, reduce):
    path = tmp_path / "a.mtx"
    path.write_text(BANNER.replace("real", field) + f"1 1 1\n1 1 {value}\n")
    assert f"field is {field}" in tool.fails("sort", path, "-o", tmp_path / "b", "--reduce", reduce)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("with_count", [False, True])
def test_keeps_a_frostt_header_in_its_place(sort, rank, with_count):
    def text(entries):
        header = f"{rank}{f' {len(entries)}' * with_count}\n{' '.join(['9'] * rank)}\n"
        return f"# above\n{header}# below\n" + "".join(f"{f'{i} ' * rank}{v}\n" for i, v in entries)

    given = text([(9, 1), (0, 2), (9, 3)])
    assert sort(given, name="in.tns") == text([(0, 2), (9, 1), (9, 3)])
    assert sort(given.replace("\n", " \r\n\r\n"), name="in.tns").count("\n") == 7
    assert sort(given, "--coalesce", name="in.tns") == text([(0, 2), (9, 4)])


def test_entries_of_rank_one_are_never_written_as_a_header(sort):
    assert sort("2 7\n4 4\n3 1\n", name="in.tns") == "2 7\n3 1\n4 4\n"
    written = sort("4 4\n2 1\n3 1\n", name="in.tns")
    assert written == "2 1.0\n3 1\n4 4\n" == sort(written, name="in.tns")


def test_names_the_file_that_exhausts_memory(tool, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (128 << 20, 128 << 20))

    path = tmp_path / "a.tns.gz"
    path.write_bytes(gzip.compress(b"1 1 1\n" * 2**18) * 64)
    line = tool.fails("sort", path, "-o", path, "--threads", 1, preexec_fn=limit)
    assert f"{path}: line " in line and "out of memory" in line and "decompressed" in line


def test_coalescing_a_pattern_drops_duplicates(sort):
    banner = BANNER.replace("real", "pattern")
    assert sort(banner + "2 2 3\n2 1\n1 1\n2 1\n", "--coalesce") == banner + "2 2 2\n1 1\n2 1\n"


def test_reads_frostt_with_comments_tabs_and_zero_based_indices(sort):
    text = "# one\r\n\r\n2\t0\t1\t1.5\r\n% two\r\n 0 9223372036854775807 0 -4 # three\r\n"
    expected = "# one\n% two\n# three\n0 9223372036854775807 0 -4\n2 0 1 1.5\n"
    assert sort(text, name="in.tns") == expected
    assert sort(gzip.compress(text.encode()), name="in.tns.gz") == expected


def test_files_without_entries(sort):
    assert sort("# none\n", "--coalesce", name="in.tns") == "# none\n"
    assert sort(BANNER + "0 0 0\n", "--coalesce") == BANNER + "0 0 0\n"


@pytest.mark.parametrize("threads", [1, 3])
def test_many_blocks_in_place_through_gzip_with_a_mode_order(tool, tmp_path, threads):
    indices = np.random.default_rng(4).integers(0, 30, (150_000, 3))
    lines = [f"{i} {j} {k} {entry}" for entry, (i, j, k) in enumerate(indices.tolist())]
    path = tmp_path / "big.tns.gz"
    path.write_bytes(gzip.compress("\r\n".join(lines).encode(), compresslevel=1))
    tool("sort", path, "-o", path, "--order", "2,0,1", "--threads", threads)
    stable_order = np.lexsort((indices[:, 1], indices[:, 0], indices[:, 2]))
    assert gzip.decompress(path.read_bytes()).decode().splitlines() == [
        lines[entry] for entry in stable_order
    ]


BAD_FILES = [
    ("a.mtx", "", "line 1: the file is empty"),
    ("a.mtx", "3 4 1\n1 1 1\n", "line 1: has no %%MatrixMarket banner"),
    ("a.mtx", CLEAN.encode("utf-16"), "line 1: the file is UTF-16"),
    ("a.mtx", CLEAN.replace("coordinate", "array"), "line 1: the format is 'array'"),
    ("a.mtx", CLEAN.replace("real", "rational"), "field is 'rational', but must be one of: real"),
    ("a.mtx", CLEAN.replace(" general", ""), "line 1: the banner's symmetry is missing"),
    ("a.mtx", CLEAN.replace("general", "symmetric"), "line 3: the matrix is 3 by 4"),
    ("a.mtx", BANNER, "line 2: the file ends before its size line"),
    ("a.mtx", CLEAN.replace("3 4 3", "3 4"), "line 3: the size line is '3 4'"),
    ("a.mtx", CLEAN.replace("3 4 3", f"3 4 {2**62}"), f"line 3: declares {2**62} entries"),
    ("a.mtx", CLEAN + "1 1 1\n", "line 3: declares 3 entries, but the file holds 4"),
    ("a.mtx", CLEAN.replace("1 4 ", "1 5 "), "line 5: column 5 is outside 1 to 4"),
    ("a.mtx", CLEAN.replace("1 4 ", "0 4 "), "Matrix Market counts from 1"),
    ("a.mtx", CLEAN.replace(" 1500", ""), "line 5: has 2 fields, but the banner calls for 3"),
    ("a.mtx", CLEAN.replace("1500", "1 500"), "line 5: has 4 fields"),
    ("a.mtx", CLEAN.replace("-0.27", "-0,27"), "write decimals with a point"),
    ("a.mtx", CLEAN.replace("1500", "15e"), "line 5: the value '15e' is not a number"),
    ("a.mtx", CLEAN.replace("real", "integer"), "line 4: the value '-0.27' is not an integer"),
    ("a.mtx.gz", gzip.compress(CLEAN.encode())[:-6], "the gzip data is cut short"),
    ("a.mtx.gz", gzip.compress(CLEAN.encode())[:-8] + bytes(8), "the gzip data is corrupt"),
    ("a.tns", "\r%\0", "line 2: has a zero byte"),
    ("a.tns", "1 1\n".encode("utf-16-le"), "line 1: the file is UTF-16 or binary"),
    ("a.tns", "1 0 9\n%MatrixMarket", "line 2: has a Matrix Market banner"),
    ("a.tns", "1,2,3\n", "line 1: '1,2,3' is one field"),
    ("a.tns", "", "line 1: the file is empty"),
    ("a.tns.gz", gzip.compress(b" \n\n"), "line 1: the file is empty"),
    ("a.tns", "4 1\n5 5 5\n", "line 2: has 3 fields, but the first entry has 2, on line 1"),
    ("a.tns", "1 1\n2 2\n5 5 5\n", "line 3: has 3 fields, but the first entry has 2"),
    (
        "a.tns",
        "#\n9 9 9\n1 1 1 5\n2 2 2 5\n",
        "line 2: has 3 fields, but the lines after it have 4",
    ),
    ("a.tns", "i j value\n1 1 5\n", "line 1: starts with 'i', which is not an index"),
    ("a.tns", "1 1 x\n\n1 1 5\n", "line 1: the value 'x'"),
    ("a.tns", "1 1 5\n\n1 1 x\n", "line 3: the value 'x'"),
    ("a.tns", "3\n", "line 1: gives a rank, but the file ends"),
    ("a.tns", "99\n1 1\n", "line 1: gives the rank as 99"),
    ("a.tns", "3\n1 1 1 5\n", "line 2: has 4 fields and could be an entry"),
    ("a.tns", "3\n4 4 4\n1 1 5\n", "line 2: has 3 fields and could be an entry"),
    ("a.tns", "2 1\n4 4\n1 2\n", "line 1: could be an entry of rank 1, or a header"),
    ("a.tns", "3 1\n5 5 5\n", "line 1: declares 1 entries, but the file holds 0"),
    ("a.tns", "2\n4 4\n1 5 1\n", "line 3: index 2 is 5, but the header gives its extent as 4"),
    ("a.tns", "2 1\n4 4\n" + "1 1 1\n" * 1_200_000, "the file holds at least"),
    ("a.tns", "1\xa01 5\n1 1 5\n1 1 5\n", "the line has a no-break space"),
    ("a.mtx", CLEAN.replace(" ", "\xa0", 1), "banner cannot be read; the line has a no-break"),
    ("a.mtx", CLEAN.replace("l g", "l\xa0g").encode("latin-1"), "no-break space (byte 0xA0)"),
    ("a.mtx", CLEAN.replace("3 4 3", "3\u20094 3"), "the line has a thin space"),
    ("a.mtx", BANNER.replace("real", "integer") + "1 1 1\n1 1 1e400", "over 400 digits"),
    ("a.mtx", BANNER.replace("real", "integer") + "1 1 1\n1 1 inf", "'inf' is not an integer"),
    ("a.tns", "1.5 2\n", "line 1: the index '1.5' is not a whole number"),
    ("a.tns", "-1 2\n", "line 1: the index '-1'"),
    ("a.tns", f"{2**63} 2\n", f"line 1: the index '{2**63}'"),
    ("a.tns", "1 " * 34, "line 1: has 33 indices, but the limit is 32"),
    ("a.tns", "1 1\r\n" * 500_000 + "1 \xa0\n", "line 500001: the value '\\xc2\\xa0'"),
    ("a.tns", "1 1\n" * 500_000 + "1" * 2**21, "line 500001: is longer than the limit"),
]


@pytest.mark.parametrize(("name", "text", "cause"), BAD_FILES, ids=[row[2] for row in BAD_FILES])
def test_a_bad_file_gets_one_line_and_is_left_alone(tool, tmp_path, name, text, cause):
    path = tmp_path / name
    contents = text if isinstance(text, bytes) else text.encode()
    path.write_bytes(contents)
    line = tool.fails("sort", path, "-o", path, "--threads", 2)
    assert str(path) in line
    assert cause in line
    assert path.read_bytes() == contents
    assert list(tmp_path.iterdir()) == [path]


def test_refuses_a_bad_order_or_a_change_of_format(tool, tmp_path):
    path = tmp_path / "a.mtx"
    path.write_text(CLEAN)
    assert "twice" in tool.fails("sort", path, "-o", tmp_path / "b.mtx", "--order", "1,1")
    assert "another format" in tool.fails("sort", path, "-o", tmp_path / "b.tns")
    assert list(tmp_path.iterdir()) == [path]
