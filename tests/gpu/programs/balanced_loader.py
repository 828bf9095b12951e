#!/usr/bin/env python3
"""Score batches from a DataLoader whose four workers deliver at about the pace at which an H100 consumes.

A small change of the link therefore decides which side waits. The balance does not depend on the CPU: a worker's time
goes on a storage request of fixed latency, and the model's on memory-bound kernels. The features stay in pinned memory,
since the loader's pinning thread could not copy them fast enough; the workers fetch where each batch starts.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch.utils.data import DataLoader

WORKERS = 4
WARMUP_STEPS = 2 * WORKERS
BATCH_ROWS = 30_720
DISTINCT_BATCHES = 61
# As in support/table.hpp, the model reads a field at the end of each row, and --copy-scale changes only the padding.
FIELD_FLOATS = 256
UNSCALED_ROW_FLOATS = 4 * FIELD_FLOATS
CHANNELS = 8
LAYERS = 16


class Batch(NamedTuple):
    first_row: int
    channel_gains: torch.Tensor


class RemoteIndex:
    def __init__(self, read_ms: float) -> None:
        self.read_ms = read_ms

    def __getitem__(self, index: int) -> Batch:
        time.sleep(self.read_ms / 1000)
        gains = torch.rand(CHANNELS, 1, 1, generator=torch.Generator().manual_seed(index))
        return Batch(index % DISTINCT_BATCHES, gains)


def fields(rows: torch.Tensor) -> torch.Tensor:
    return rows[:, -FIELD_FLOATS:]


def fingerprints(rows: torch.Tensor) -> torch.Tensor:
    """A wrapping sum of the bits of each row's field, which is exact in any order."""
    return fields(rows).view(torch.int32).sum(dim=1, dtype=torch.int32)


def model(features: torch.Tensor, channel_gains: torch.Tensor) -> torch.Tensor:
    hidden = channel_gains * features
    for _ in range(LAYERS):
        hidden.mul_(1.1).tanh_()
    return hidden.mean()


class Scorer:
    def __init__(self, row_floats: int, batches: Iterator[Batch]) -> None:
        originals = torch.rand(BATCH_ROWS + DISTINCT_BATCHES, row_floats, device="cuda")
        self.table = torch.empty(originals.shape, pin_memory=True).copy_(originals)
        self.expected = fingerprints(originals)
        self.delivered: list[tuple[slice, torch.Tensor]] = []
        self.batches = batches

    def step(self) -> float:
        batch = next(self.batches)
        run = slice(batch.first_row, batch.first_row + BATCH_ROWS)
        rows = self.table[run].cuda(non_blocking=True)
        self.delivered.append((run, fingerprints(rows)))
        return float(model(fields(rows), batch.channel_gains.cuda(non_blocking=True)).item())

    def uploads_were_intact(self) -> bool:
        return all(torch.equal(found, self.expected[run]) for run, found in self.delivered)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="A DataLoader that only just keeps pace with the GPU.")
    parser.add_argument("--copy-scale", type=float, default=1, help="multiplies each upload's bytes, by 0.25 to 4")
    parser.add_argument("--start-method", choices=["fork", "spawn"], default="fork")
    parser.add_argument("--read-ms", type=float, default=33, help="a worker's wait per batch (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=28, help="timed steps (default: %(default)s)")
    arguments = parser.parse_args()
    if not 0.25 <= arguments.copy_scale <= 4:
        parser.error("--copy-scale must be from 0.25 to 4")
    if arguments.steps < 1 or arguments.read_ms < 0:
        parser.error("--steps must be positive, and --read-ms not negative")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    loader = DataLoader(
        RemoteIndex(arguments.read_ms),
        batch_size=None,
        sampler=range(WARMUP_STEPS + arguments.steps),  # A spawned worker can abort if it exits with a batch in flight.
        num_workers=WORKERS,
        prefetch_factor=1,  # A deeper queue, filled during the warm-up, would outlast so short a run.
        pin_memory=True,
        multiprocessing_context=arguments.start_method,
    )
    torch.manual_seed(0)
    scorer = Scorer(round(arguments.copy_scale * UNSCALED_ROW_FLOATS), iter(loader))

    scores = [scorer.step() for _ in range(WARMUP_STEPS)]
    torch.cuda.synchronize()
    with torch.cuda.nvtx.range("timed"):
        start = time.perf_counter()
        scores += [scorer.step() for _ in range(arguments.steps)]
        torch.cuda.synchronize()
        elapsed_ms = 1000 * (time.perf_counter() - start)

    if not scorer.uploads_were_intact():
        sys.exit("failed: an upload was corrupted")
    if not all(0 < score < 1 for score in scores):
        sys.exit("failed: a score is out of range")
    print(f"balanced_loader: score {scores[-1]:.3f}, timed: {elapsed_ms:.3f} ms")


if __name__ == "__main__":
    main()
