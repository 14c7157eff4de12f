"""The programs of e2e/support/log-scenes.ts. Each trains until the file `cue` appears beside this one."""

import itertools
import pathlib
import sys
import time

from tqdm import tqdm

CUE = pathlib.Path(__file__).with_name("cue")
NOISE = "NCCL INFO " + "." * 1400


def bar():
    return tqdm(range(90_000), desc="Epoch 1", mininterval=0, miniters=1)


def print_step(step):
    print(f"step {step}/90000 loss=2.0")


def train_until_cue():
    for step in itertools.count(1):
        print_step(step)
        if CUE.exists():
            return step
        time.sleep(1)


def crashes():
    for step in bar():
        time.sleep(1 / 16)
        if step == 450:
            raise RuntimeError("CUDA out of memory. Tried to allocate 9.50 GiB.")


def slows():
    for _ in bar():
        time.sleep(1 if CUE.exists() else 1 / 16)


def hangs():
    train_until_cue()
    sys.stdout.write(f"{NOISE}\n" * 200)
    time.sleep(86_400)


def noisy():
    for step in itertools.count(train_until_cue() + 1):
        if step % 25 == 0:
            print_step(step)
        sys.stdout.write(f"{NOISE}\n" * 30)
        time.sleep(1)


def evicted():
    pathlib.Path("/scratch/checkpoint").write_bytes(bytes(4_000_000))
    train_until_cue()
    time.sleep(86_400)


globals()[sys.argv[1]]()
