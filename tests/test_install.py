"""The package, installed away from the checkout, trains and predicts."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.helpers import DEV, ROOT, TRAIN, run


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


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_trains_and_predicts(repository, tmp_path, source):
    target = f"git+{repository.as_uri()}"
    if source == "wheel":
        run("pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
        (target,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    there = {"bin_folder": tmp_path / "env/bin", "cwd": tmp_path}
    run("pip", "install", "--no-deps", target, **there)
    # Borrow torch and the rest from this environment, behind the new one's own packages.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    script = (
        "import allennlp, ire2f_allennlp as i; print(*allennlp.__path__, *i.__path__, sep='\\n')"
    )
    allennlp, ours = map(Path, run("python", "-c", script, **there).stdout.splitlines())
    assert allennlp.parent == ours.parent == packages and (allennlp / "LICENSE").is_file()

    config, paths = (
        ours / "training_config/tree/fast.jsonnet",
        {"TRAIN_PATH": TRAIN, "DEV_PATH": DEV},
    )
    overrides = '{"trainer.num_epochs": 2}'
    run("allennlp", "train", config, "-s", "run", "-o", overrides, env=paths, **there)
    model = "run/model.tar.gz"
    predicted = run("allennlp", "predict", model, DEV, "--use-dataset-reader", **there).stdout
    assert predicted.count("\t0\troot\t") == 12
    assert run("ire2f", "parse", "-m", model, DEV, **there).stdout == predicted
