"""How much memory this process may still take, and what running out of it looks like."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
lazy import ctypes
lazy import platform

lazy import psutil

from kelpie_sem.errors import KelpieError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")

# torch's allocators and the loader of shared libraries have no error class in common.
_SIGNS = ("out of memory", "allocate memory", "bad_alloc", "failed to map segment", "can't start new thread")


class Room(NamedTuple):
    size: int  # bytes
    bound_by: str


def room() -> Room:
    """Return the tightest bound on the memory that this process can add."""
    process = psutil.Process()
    used = process.memory_info()
    rooms = [Room(psutil.virtual_memory().total - used.rss, "this machine")]
    rooms += [Room(limit - used.rss, "its container or job") for limit in _group_limits()]
    if psutil.LINUX:
        for resource, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            limit, _ = process.rlimit(resource)
            if limit != psutil.RLIM_INFINITY:
                rooms.append(Room(limit - taken, "ulimit"))
    return min(rooms)


def _group_limits() -> Iterator[int]:
    """Yield the limits of this process's control group and of those above it, in cgroup's versions 1 and 2."""
    if not _OWN_GROUPS.exists():
        return
    for line in _OWN_GROUPS.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            path = _GROUPS / controllers / folder / name
            if path.exists() and (limit := path.read_text().strip()).isdigit():
                yield int(limit)


@contextmanager
def exhaustion_as_error() -> Iterator[None]:
    """Report a failure to get memory, on the CPU or a GPU, as an error that the user can put right."""
    try:
        yield
    except (MemoryError, RuntimeError, ImportError, OSError) as error:
        if not isinstance(error, MemoryError) and not any(sign in str(error) for sign in _SIGNS):
            raise
        if "CUDA" in str(error):
            raise KelpieError("The GPU is out of memory. Free it, lower --dim, or use --device cpu.") from None
        raise KelpieError("The process is out of memory. Raise its limit, or use a smaller graph or --dim.") from None


def give_back_freed_memory() -> None:
    """glibc keeps what is freed between blocks that are in use, and over a long run those gaps add up."""
    if libc := _glibc():
        libc.malloc_trim(0)


def reuse_freed_memory() -> None:
    """Have glibc keep freed blocks of a tensor's size for the next one, whatever the environment has told it."""
    if libc := _glibc():
        libc.mallopt(_M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**28)


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
