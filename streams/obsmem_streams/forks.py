"""What a fork does to obsmem: the child has the parent's connections and locks, and none of its threads."""

from obsmem_schemas.errors import ObsmemError


def cannot_work_after_fork(what: str) -> ObsmemError:
    return ObsmemError(
        f"{what} cannot be used in a process that was forked from one that had used it: open the first Memory after "
        "the fork, or start processes with multiprocessing's 'spawn' method"
    )
