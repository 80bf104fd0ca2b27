"""The line that every result carries about where it was measured."""

import os
import platform

import torch


def hardware(device: str = "cpu") -> str:
    cpu = f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"
    used = f"{cpu}, {torch.get_num_threads()} of {os.cpu_count()} cores"
    name = used if device == "cpu" else torch.cuda.get_device_name(device)
    return f"{name}, torch {torch.__version__}"
