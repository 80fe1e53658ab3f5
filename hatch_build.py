"""Build hook: fetch the AllenNLP wheel, check it, patch it, and ship it inside our wheel."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import patch_ng
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

VERSION = "2.10.1"
SHA256 = "d840f2cb285ded77f48fbe5c8f52fe955dc48d4462cae2baf4668eca10dd42fb"


class PatchedAllenNlp(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="allennlp-"))
        with zipfile.ZipFile(self._download()) as wheel:
            wheel.extractall(self.folder)
        for patch in sorted(Path(self.root, "patches").glob("*.patch")):
            changes = patch_ng.fromfile(str(patch))
            if not changes or not changes.apply(root=str(self.folder)):
                raise RuntimeError(f"{patch.name} does not apply to AllenNLP {VERSION}")
        package = self.folder / "allennlp"
        shutil.copy(self.folder / f"allennlp-{VERSION}.dist-info" / "LICENSE", package)
        build_data["force_include"][str(package)] = "allennlp"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.folder)

    def _download(self) -> Path:
        pip = [
            sys.executable,
            "-m",
            "pip",
            "download",
            "--quiet",
            "--no-deps",
            "--only-binary=:all:",
        ]
        subprocess.run([*pip, "--dest", self.folder, f"allennlp=={VERSION}"], check=True)
        (wheel,) = self.folder.glob("*.whl")
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        if digest != SHA256:
            raise RuntimeError(f"{wheel.name} has SHA-256 {digest}, expected {SHA256}")
        return wheel
