"""The package, installed away from the checkout, trains and predicts."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.helpers import DEV, ROOT, TRAIN, run, started


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the working tree as it is now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        subprocess.run(git + arguments, cwd=folder, check=True, capture_output=True)
    return folder


def installed(target, folder):
    """What `run` needs for a new environment that has the package, and that package's folder."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    run("pip", "--python", folder / "env/bin/python", "install", "--no-deps", target)
    # Borrow torch and the rest from this environment, behind the new one's own packages.
    (packages,) = folder.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    there = {"bin_folder": folder / "env/bin", "cwd": folder}
    script = (
        "import allennlp, ire2f_allennlp as i; print(*allennlp.__path__, *i.__path__, sep='\\n')"
    )
    allennlp, ours = map(Path, run("python", "-c", script, **there).stdout.splitlines())
    assert allennlp.parent == ours.parent == packages and (allennlp / "LICENSE").is_file()
    return there, ours


def test_the_package_installed_from_git_trains_and_predicts(repository, tmp_path):
    there, ours = installed(f"git+{repository.as_uri()}", tmp_path)
    config = ours / "training_config/tree/fast.jsonnet"
    paths, overrides = {"TRAIN_PATH": TRAIN, "DEV_PATH": DEV}, '{"trainer.num_epochs": 2}'
    run("allennlp", "train", config, "-s", "run", "-o", overrides, env=paths, **there)
    model = "run/model.tar.gz"
    predicted = run("allennlp", "predict", model, DEV, "--use-dataset-reader", **there).stdout
    assert predicted.count("\t0\troot\t") == 12
    assert run("ire2f", "parse", "-m", model, DEV, **there).stdout == predicted


def test_the_readme_works_on_an_installed_wheel_offline(repository, tmp_path):
    run("pip", "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, repository)
    there, ours = installed(*tmp_path.glob("*.whl"), tmp_path)
    assert (ours / "bundled/NOTICE").is_file()
    assert (ours / "bundled/model.tar.gz").stat().st_size <= 15_000_000
    (tmp_path / "train.conllu").write_text("\n\n".join(TRAIN.read_text().split("\n\n")[:3]))
    shutil.copy(DEV, tmp_path / "test.conllu")
    env = {"HOME": tmp_path, "HF_HUB_OFFLINE": 1, "PATH": f"{tmp_path}/env/bin:{os.defpath}"}
    readme, printed, kinds = (ROOT / "README.md").read_text(encoding="utf-8"), "", set()
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", readme, re.DOTALL):
        kinds.add(kind)
        if kind == "python":
            printed = run("python", "-c", block, env=env, **there).stdout
            assert printed.splitlines() == re.findall(r"^# (.*)", block, re.MULTILINE)
        elif kind == "text":  # what the command before it prints
            assert printed.split() == block.split()
        for line in block.splitlines() if kind == "sh" else ():
            if line.startswith("allennlp train"):  # so few sentences would get 300 epochs
                line += " -o " + shlex.quote(json.dumps({"trainer.num_epochs": 3}))
            if line.startswith("ire2f serve"):
                with started(*shlex.split(line, comments=True), **there) as server:
                    url = server.stderr.readline().split()[-1]
                    assert url in line and b"<title>ire2f" in urlopen(url).read()
            else:
                printed = run("sh", "-c", line, env=env, bin_folder="/bin", cwd=tmp_path).stdout
    assert kinds == {"sh", "text", "python"} and (tmp_path / "parsed.conllu").stat().st_size
