"""Worker processes with limits on memory and CPU time, so that a crash or a hang costs one call."""

import gc
import os
import pickle
import resource
import selectors
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

from mailweir.core.limits import cpu_seconds

P = ParamSpec("P")
R = TypeVar("R")

START_SECONDS = 60
IDLE_SECONDS = 60
LOOK_SECONDS = 0.05
STARVED_SECONDS = 120
_ASLEEP_SECONDS = 1
_GRACE_SECONDS = 5
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # parsers make millions, and hardly any cycles


class WorkerUnavailable(Exception):
    """No worker could be started, or it got no CPU time. The machine is at fault, not the input."""


class WorkerCrashed(Exception):
    """The process died during the call."""


class WorkerTimeout(Exception):
    """The call used up its time, and the process was ended."""


class _Answer(NamedTuple):
    succeeded: bool
    outcome: Any
    seconds: float


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def idle_cores() -> int:
    """Beside the caller's, going by the last minute."""
    return max(round(usable_cores() - max(os.getloadavg()[0], 1)), 0)


class WorkerPool:
    """Up to `size` workers, started on demand and retired when idle. Calls block; threads may share it."""

    def __init__(self, size: int, memory: int | None = None) -> None:
        self._memory = memory
        self._turns = threading.Semaphore(size)
        self._lock = threading.Lock()
        self._busy: set[Worker] = set()
        self._idle: dict[Worker, float] = {}  # since when; the warmest is last
        self._sweep: threading.Timer | None = None

    def call(self, seconds: float, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        with self.worker() as worker:
            return worker.call(seconds, function, *args, **kwargs)

    @contextmanager
    def worker(self, wait_seconds: float | None = None) -> Iterator["Worker"]:
        if not self._turns.acquire(timeout=wait_seconds):
            raise WorkerUnavailable("every worker process is busy")
        try:
            worker = self._warm_worker() or Worker(self._memory)
            self._busy.add(worker)
            try:
                yield worker
            finally:
                self._rest(worker)
        finally:
            self._turns.release()

    def close(self) -> None:
        for worker in list(self._busy):
            worker.interrupt()
        self._retire(0)

    def _warm_worker(self) -> "Worker | None":
        with self._lock:
            while self._idle:
                worker, _ = self._idle.popitem()
                if worker.alive():
                    return worker
                worker.end()
        return None

    def _rest(self, worker: "Worker") -> None:
        with self._lock:
            self._busy.discard(worker)
            self._idle[worker] = monotonic()
            self._plan_sweep()

    def _plan_sweep(self) -> None:
        if self._idle and not self._sweep:
            self._sweep = threading.Timer(IDLE_SECONDS / 4, self._retire, [IDLE_SECONDS])
            self._sweep.daemon = True
            self._sweep.start()

    def _retire(self, idle_seconds: float) -> None:
        with self._lock:
            for worker, since in list(self._idle.items()):
                if monotonic() - since >= idle_seconds:
                    del self._idle[worker]
                    worker.end()
            if self._sweep:
                self._sweep.cancel()
            self._sweep = None
            self._plan_sweep()


class Worker:
    """One process that runs module-level functions."""

    # A fresh interpreter, not multiprocessing: forking is unsafe beside threads, and spawning
    # would run the calling program's main module again.
    def __init__(self, memory_limit: int | None) -> None:
        from mailweir.core.process_tree import ProcessTree  # which a worker that starts no others need not load

        self.memory = 0  # with that of its children, as last measured
        self.seconds_used = 0.0  # by the last call
        start = f"from {__name__} import serve; serve()"
        try:
            ours, theirs = socket.socketpair()
            with theirs:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", start, *map(str, (theirs.fileno(), memory_limit or 0, os.getpid()))],
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    # Parsers print pieces of what they read.
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                    start_new_session=True,
                )
        except OSError as error:
            raise WorkerUnavailable(f"cannot start a worker process: {error}") from error
        self._tree = ProcessTree(self._process.pid)
        self._socket = ours
        ours.settimeout(START_SECONDS)
        with suppress(OSError):
            if ours.recv(1):
                return
        self.end()
        raise WorkerUnavailable("a worker process did not come up")

    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, seconds: float, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Return what `function` returns, or raise what it raises. `seconds` is CPU time, and time spent hanging."""
        self.seconds_used = 0
        try:
            answer = self._ask(seconds, (function, args, kwargs))
        except BaseException:
            self.end()
            raise
        self.seconds_used = answer.seconds
        if not answer.succeeded:
            raise answer.outcome
        return cast(R, answer.outcome)

    def measure(self) -> None:
        """Between calls."""
        self.memory = self._tree.usage(is_idle=True).memory

    def interrupt(self) -> None:
        """From another thread. The call under way raises WorkerCrashed."""
        self._tree.kill()

    def end(self) -> None:
        if self._process.returncode is None:
            self._tree.kill()
        if self._socket.fileno() >= 0:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)  # programs that a crashed worker has left behind
        self._process.wait()
        self._socket.close()

    def _ask(self, seconds: float, request: tuple[object, ...]) -> _Answer:
        try:
            _send(self._socket, (seconds, *request))
            self._wait(seconds)
            return cast(_Answer, _receive(self._socket))
        except TimeoutError:
            raise WorkerUnavailable("a worker process does not respond") from None
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise WorkerCrashed from error

    def _wait(self, seconds: float) -> None:
        """Time in which the worker wanted a core and got none is not counted."""
        with selectors.PollSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            if selector.select(LOOK_SECONDS):
                return
            first = last = self._tree.usage()
            moved_at, hung = monotonic(), 0.0
            while not selector.select(LOOK_SECONDS):
                usage = self._tree.usage()
                self.memory = usage.memory
                if usage.cpu_seconds != last.cpu_seconds:
                    last, moved_at = usage, monotonic()
                elif usage.is_asleep and monotonic() - moved_at > _ASLEEP_SECONDS:
                    hung += LOOK_SECONDS
                elif monotonic() - moved_at > STARVED_SECONDS:
                    raise WorkerUnavailable("a worker process gets no CPU time")
                self.seconds_used = usage.cpu_seconds - first.cpu_seconds + hung
                if self.seconds_used > seconds:
                    raise WorkerTimeout


# Pickling straight to and from the socket spares both sides a copy of a large message.
def _send(channel: socket.socket, value: object) -> None:
    with channel.makefile("wb") as stream:
        pickle.dump(value, stream, pickle.HIGHEST_PROTOCOL)


def _receive(channel: socket.socket) -> Any:
    with channel.makefile("rb") as stream:
        return pickle.load(stream)


def _end_with_parent(parent: int) -> None:
    pause = threading.Event()
    while os.getppid() == parent:
        pause.wait(1)
    os.killpg(0, signal.SIGKILL)


def serve() -> None:
    """A worker's main function."""
    descriptor, memory, parent = map(int, sys.argv[1:])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold mail
    if memory:
        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    threading.Thread(target=_end_with_parent, args=[parent], daemon=True).start()
    channel = socket.socket(fileno=descriptor)
    channel.sendall(b"!")
    with suppress(EOFError):
        while True:
            _send(channel, _answer(*_receive(channel)))


def _answer(
    seconds: float, function: Callable[..., object], args: tuple[object, ...], kwargs: dict[str, object]
) -> _Answer:
    # A parser that spins in C also stops the thread that watches the parent. An unhandled signal still ends it.
    signal.setitimer(signal.ITIMER_PROF, max(seconds, 0) + _GRACE_SECONDS)
    started = cpu_seconds(whole_process=True)
    try:
        succeeded, outcome = True, function(*args, **kwargs)
    except Exception as error:
        succeeded, outcome = False, error
    signal.setitimer(signal.ITIMER_PROF, 0)
    return _Answer(succeeded, outcome, cpu_seconds(whole_process=True) - started)
