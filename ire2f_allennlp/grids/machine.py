"""Where a figure was measured, and with which code."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path


def describe_cpu() -> str:
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = re.search(r"model name\s*: (.*)", info)
    bf16 = "with" if "_bf16" in info else "without"
    return (
        f"{name[1] if name else platform.processor()}, {os.cpu_count()} cores, {bf16} native bf16"
    )


def commit_of(folder: Path) -> str | None:
    """That of the checkout which holds `folder`, and "-dirty" if it has other changes."""
    if not shutil.which("git"):
        return None
    command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    return (
        subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.strip() or None
    )
