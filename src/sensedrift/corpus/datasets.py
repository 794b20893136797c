"""Download public semantic change data sets by name."""

import zipfile
from pathlib import Path
from typing import NamedTuple

from sensedrift.corpus.files import PathLike
from sensedrift.errors import InputError, SensedriftError
from sensedrift.runtime.cache import get_cache_dir
from sensedrift.runtime.download import download_file


class Dataset(NamedTuple):
    url: str
    sha256: str | None = None


_ZENODO_RECORDS = {
    "dwug_en": 14028531, "dwug_de": 14028509, "dwug_sv": 14028906, "dwug_es": 14891659,
    "dwug_la": 5255228, "dwug_it": 14617447, "discowug": 14028592, "refwug": 5791269,
    "durel": 5784453, "surel": 5784569, "diawug": 14891461, "chiwug": 10023263,
    "dwug_en_resampled": 14025941, "dwug_de_resampled": 12670698, "dwug_sv_resampled": 14026615,
    "semeval2020_ulscd_swe": 3730550, "semeval2020_ulscd_lat": 3992738,
}  # fmt: skip
_SHA256 = {"dwug_en": "64eef477154b82cb27925ab4ea8c030a8e23840b538dd06b6464aa1e55af2dbf"}
DATASETS = {
    name: Dataset(f"https://zenodo.org/records/{record}/files/{name}.zip", _SHA256.get(name))
    for name, record in _ZENODO_RECORDS.items()
} | {
    name: Dataset(f"https://www2.ims.uni-stuttgart.de/data/sem-eval-ulscd/{name}.zip")
    for name in ("semeval2020_ulscd_eng", "semeval2020_ulscd_ger")
}


def fetch(name: str, folder: PathLike | None = None, mirror: str | None = None) -> Path:
    """Download a public data set, unless a valid copy exists.

    Args:
        name: The data set, such as ``"dwug_en"``.
        folder: The output directory. Defaults to ``datasets`` in the cache directory.
        mirror: A base URL that serves ``NAME.zip``, to use instead of the default URL.

    Returns:
        The path of the zip file, which every command reads without extraction.

    Example:
        >>> fetch("dwug_en").name  # doctest: +SKIP
        'dwug_en.zip'
    """
    import pooch

    if name not in DATASETS:
        raise InputError(f"There is no data set '{name}'. There are: {', '.join(DATASETS)}.")
    url, sha256 = DATASETS[name]
    url = f"{mirror.rstrip('/')}/{name}.zip" if mirror else url
    path = Path(folder or get_cache_dir() / "datasets") / f"{name}.zip"
    if path.exists():
        if zipfile.is_zipfile(path) and sha256 in (None, pooch.file_hash(str(path))):
            return path
        raise InputError(f"{path} exists and isn't the data set {name}. Move it away first.")
    download_file(url, path, sha256)
    if not zipfile.is_zipfile(path):
        path.unlink()
        raise SensedriftError(f"{url} isn't a zip file, so it wasn't kept.")
    return path
