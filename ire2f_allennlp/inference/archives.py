"""Finding a model: in the package, on disk, at a URL, or on the Hugging Face Hub."""

from pathlib import Path

from allennlp.common.file_utils import cached_path
from allennlp.errors import UserError
from allennlp.models import Archive, load_archive

from ire2f_allennlp.formats.files import FilePath

BUNDLED = "bundled"
_BUNDLED_PATH = Path(__file__).parent.parent / "bundled/model.tar.gz"


def portable(model: FilePath) -> str:
    """A name that means the same in any working folder."""
    return str(Path(model).resolve()) if model != BUNDLED and Path(model).exists() else str(model)


def load(model: FilePath) -> Archive:
    name = str(model)
    if model == BUNDLED:
        return load_archive(_BUNDLED_PATH)
    if "://" not in name:
        return load_archive(model)
    if name.startswith("hf://") and name.count("/") == 3:  # a repository, and no file in it
        name += "/model.tar.gz"
    try:
        downloaded = cached_path(name)
    except Exception as error:  # each scheme's client has errors of its own
        raise UserError(f"cannot download {name}: {error}") from error
    return load_archive(downloaded)
