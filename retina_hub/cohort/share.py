"""Which part of a cohort falls to this process. The processes never talk: they meet in the output folder."""

import os
from dataclasses import dataclass

# `accelerate launch` starts processes through torchrun or through MPI.
LAUNCHER_VARIABLES = (
    ("RANK", "WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
)


@dataclass(frozen=True)
class Share:
    rank: int = 0
    processes: int = 1

    def of(self, files: list[str]) -> list[str]:
        return files[self.rank :: self.processes]


def share_from_launcher() -> Share:
    for rank, processes in LAUNCHER_VARIABLES:
        if rank in os.environ and processes in os.environ:
            return Share(int(os.environ[rank]), int(os.environ[processes]))
    return Share()
