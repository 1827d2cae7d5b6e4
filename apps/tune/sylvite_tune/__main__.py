"""./dev tune"""

import argparse
import math
import os
import re
import signal
import sys
import tempfile
from pathlib import Path

from . import check, profiles, report, search, workloads
from .build import REGISTER_BYTES, VULKAN, Build
from .errors import TuneError
from .plan import Plan, variant_of
from .session import OutOfTime, Session
from .standings import Standings
from .trials import Journal


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be a positive number of seconds")
    return float(text)


def _threads(text: str) -> int:
    if not 1 <= int(text) <= 1024:
        raise argparse.ArgumentTypeError("must be from 1 to 1024")
    return int(text)


def _device(text: str) -> str:
    if not re.fullmatch(r"cpu|vulkan(:[0-9]{1,4})?", text):
        raise argparse.ArgumentTypeError("must be cpu, vulkan or vulkan:N")
    return f"{text}:0" if text == VULKAN else text


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev tune", description="Find the fastest knobs. See docs/tuning.md."
    )
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="PROFILE.json", help="the profile to write or update")
    add("--op", action="append", default=[], metavar="OPERATION", help="default: all")
    add("--budget", type=_seconds, default=300, metavar="SECONDS", help="default: 300")
    add("--type", help="the element type, such as u8, bf16 or f32")
    add("--shape", help="such as 1,116,28,28; tunes for this one call")
    add("--layout", choices=["row_major", "channels_last"])
    add("--param", action="append", default=[], metavar="NAME=VALUE", help="such as groups=2")
    add("--device", type=_device, default="cpu", metavar="cpu|vulkan[:N]", help="default: cpu")
    add("--isa", choices=list(REGISTER_BYTES), help="default: this machine's best variant")
    add("--threads", type=_threads, default=0, metavar="N", help="for the grain; default: all")
    add("--start", type=Path, metavar="PROFILE.json", help="knobs to begin from")
    add("--no-autoschedulers", action="store_true", help="a CPU's whole budget goes to the knobs")
    add("--check", type=Path, metavar="PROFILE.json", help="only time it beside the build")
    remote = parser.add_argument_group("tuning for another machine")
    one_way = remote.add_mutually_exclusive_group()
    one_way.add_argument("--export", type=Path, metavar="FOLDER", help="compile, but time nothing")
    one_way.add_argument(
        "--import", dest="import_", type=Path, metavar="FOLDER", help="its results"
    )
    remote.add_argument("--target-build", type=Path, metavar="FOLDER", help="a cross build's tree")
    arguments = parser.parse_args()
    on_cpu = arguments.device == "cpu"
    if [arguments.output, arguments.export, arguments.check].count(None) != 2:
        parser.error("give one of -o, --export and --check")
    if arguments.import_ and not arguments.output:
        parser.error("--import needs -o")
    if arguments.check and arguments.start:
        parser.error("--check takes no --start")
    if arguments.isa and not on_cpu:
        parser.error("--isa is for --device cpu")
    if arguments.target_build and not (arguments.export and (arguments.isa or not on_cpu)):
        parser.error("--target-build needs --export, and --isa or --device vulkan")
    return arguments


def _publish(host: Build, folder: Path, output: Path) -> None:
    plan = Plan.load(folder)
    if not (folder / "machine.txt").exists():
        raise TuneError(f"{folder} has no results; run its run.sh on the machine to tune for")
    journal = Journal(folder / "results.txt")
    machine = (folder / "machine.txt").read_text().strip().partition(" ")[2]
    profiles.update(
        host,
        output,
        plan.variant,
        {"machine": machine, **plan.versions},
        Standings(plan, journal).tuned_knobs(),
    )
    print(report.write(folder, plan, journal, machine))
    print(f"Wrote {output} and {folder / 'report.md'}")


def _runs(host: Build, workload: workloads.Workload) -> bool:
    try:
        host.records_used_by(next(workload.around_the_grain()), "best")
    except TuneError:
        return False
    return True


def _default_workloads(host: Build, names: list[str], on_cpu: bool) -> list[workloads.Workload]:
    """If none is named, an operation that needs more parameters is left out."""
    known = host.operations()
    chosen = []
    for name in names or known:
        if name not in known:
            raise TuneError(f"--op is {name!r}, but must be one of {', '.join(known)}")
        calls = workloads.defaults_of(name, known[name], on_cpu, bool(host.fixed_generator))
        if names or _runs(host, calls[0]):
            chosen += calls
        else:
            print(f"tune: leaving out {name}; it needs --op {name} and --param", file=sys.stderr)
    return chosen


def _open_session(host: Build, arguments: argparse.Namespace, folder: Path) -> Session:
    if (arguments.shape or arguments.param) and len(arguments.op) != 1:
        raise TuneError("--shape and --param need exactly one --op")
    target = Build(arguments.target_build) if arguments.target_build else host
    on_cpu = arguments.device == "cpu"
    place = (arguments.isa or host.machine("best").split()[0]) if on_cpu else arguments.device
    target.kernels(variant_of(place))
    start = arguments.start or arguments.check
    knobs = target.read_profile(start, variant_of(place)) if start else {}
    plan = Plan.make(
        host,
        target,
        place,
        arguments.threads,
        "" if arguments.export else host.machine(place),
        workloads.choose(
            _default_workloads(host, arguments.op, on_cpu),
            arguments.type,
            arguments.shape,
            arguments.layout,
            arguments.param,
        ),
        knobs,
    )
    return Session(folder, plan, target, arguments.budget)


def _check(host: Build, arguments: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory() as folder:
        try:
            print(check.speeds(_open_session(host, arguments, Path(folder))), end="")
        except OutOfTime as error:
            raise TuneError("the check needs a larger --budget") from error
    return 0


def _run(arguments: argparse.Namespace) -> int:
    default_build = Path(__file__).parents[3] / "build/release"
    host = Build(Path(os.environ.get("SYLVITE_BUILD_DIR", default_build)))
    if arguments.check:
        return _check(host, arguments)
    if arguments.output:
        profiles.load_for_update(host, arguments.output)
    if arguments.import_:
        _publish(host, arguments.import_, arguments.output)
        return 0
    session = _open_session(
        host, arguments, arguments.export or arguments.output.with_suffix(".tuning")
    )
    status = 0
    try:
        search.run(session, bool(host.fixed_generator) and not arguments.no_autoschedulers)
        session.say("every candidate is done")
    except OutOfTime:
        session.say("the budget is spent; the same command continues from here")
    except KeyboardInterrupt:
        session.say("interrupted; the same command continues from here")
        status = 128 + signal.SIGINT
    if session.exporting:
        print(f"Copy {arguments.export} to the machine, run its run.sh, and --import it.")
    else:
        _publish(host, session.folder, arguments.output)
    return status


def main() -> int:
    try:
        return _run(_parse_arguments())
    except (TuneError, OSError) as error:
        print(f"tune: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
