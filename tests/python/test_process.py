"""Exit, signals, forks and exhausted memory, while a call runs."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from optional import needs_torch

import sylvite


def run_script(script):
    """Without OpenBLAS's threads, whose stacks and heaps a forked child would reuse."""
    prologue = "import os, resource, threading, time, numpy as np, sylvite\nif True:"
    result = subprocess.run(
        [sys.executable, "-c", prologue + script],
        capture_output=True,
        text=True,
        timeout=100,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_the_interpreter_exits_while_daemon_threads_are_in_calls(device):
    run_script(f"""
        calls = threading.Semaphore(0)
        def work(x):
            while True:
                sylvite.pow(x, 1.5, device={device!r})
                calls.release()
        for dtype in ("f4", ">f4"):  # NumPy releases the GIL as it copies the second.
            threading.Thread(target=work, args=(np.ones(1 << 18, dtype),), daemon=True).start()
        for _ in range(6):
            calls.acquire()

        class SlowToGo:  # Gives the threads time to ask for the GIL during finalisation.
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        np.slow_to_go = SlowToGo()
    """)


@pytest.fixture
def alarm():
    """Calls a handler after a delay, as Ctrl-C calls the one that raises KeyboardInterrupt."""

    def arm(seconds, handler=signal.default_int_handler):
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, seconds)

    previous = signal.getsignal(signal.SIGALRM)
    yield arm
    arm(0, previous)
    sylvite.set_num_threads(None)


def endless(*shape):
    return np.broadcast_to(np.float32(1), shape)


@pytest.mark.parametrize(("threads", "shape"), [(1, (1 << 40,)), (2, (1 << 20, 1 << 20))])
def test_a_signal_stops_a_call_that_would_take_minutes(alarm, threads, shape):
    sylvite.set_num_threads(threads)
    alarm(0.02)
    start = time.thread_time()
    with pytest.raises(KeyboardInterrupt):
        sylvite.sqsum(endless(*shape), shape[-1])
    assert time.thread_time() - start < 1
    assert sylvite.sqsum(endless(1 << 20), 1 << 20).tolist() == [1 << 20]


def test_a_handler_may_call_the_library_and_let_the_call_go_on(alarm):
    seen = []

    def handler(*_):
        seen.append(sylvite.sqsum(endless(1 << 20), 1 << 20).item())
        alarm(0.01, handler if len(seen) < 2 else signal.default_int_handler)

    alarm(0.02, handler)
    with pytest.raises(KeyboardInterrupt):
        sylvite.sqsum(endless(1 << 20, 1 << 20), 1 << 20)
    assert seen == [1 << 20] * 2


def test_a_child_short_of_address_space_gets_a_result_or_a_memory_error():
    output = run_script("""
        x = np.full((12, 64, 64, 64), 3, np.float32)
        out = np.zeros_like(x)
        sylvite.set_num_threads(2)

        def child(spare):
            size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (size + spare, size + spare))
            try:
                sylvite.normalize(x, axis=1, out=out)  # Whose workers allocate.
                return 0 if 0.1249 < out.min() <= out.max() < 0.1251 else 1
            except MemoryError:
                return 0

        # The last ones leave room for a thread's stack, and little or nothing more.
        stack = resource.getrlimit(resource.RLIMIT_STACK)[0]
        stack = stack if stack > 0 else 2 << 20
        for spare in [0, 1 << 12, 1 << 16, 1 << 20, *range(stack, stack + 32768, 4096)]:
            if (pid := os.fork()) == 0:
                os._exit(child(spare))
            print(os.waitpid(pid, 0)[1])
    """)
    assert set(output.split()) == {"0"}


@needs_torch
def test_tensors_use_pytorchs_threads_except_in_a_forked_child():
    output = run_script("""
        import torch, warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # Of forking with threads.
        torch.set_num_threads(2)
        x = torch.full((1 << 20,), 2.0) + 1

        def new_threads():
            before = len(os.listdir("/proc/self/task"))
            assert (sylvite.pow(x, 2).numpy() == 9).all()
            print(len(os.listdir("/proc/self/task")) - before, flush=True)

        new_threads()
        sylvite.set_num_threads(2)
        if (pid := os.fork()) == 0:
            new_threads()
            os._exit(0)
        os.waitpid(pid, 0)
        sylvite.set_num_threads(3)
        new_threads()
    """)
    assert output.split() == ["0", "1", "2"]
