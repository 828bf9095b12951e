"""Gathers the licences of the conda packages whose code a wheel or tarball holds."""

import json
import shutil
from pathlib import Path


def collect(prefix: Path, names: list[str], notices: Path) -> None:
    """Gives each of the packages `names`, installed in `prefix`, a folder in `notices`."""
    records = (json.loads(path.read_text()) for path in (prefix / "conda-meta").glob("*.json"))
    installed = {record["name"]: record for record in records}
    for name in names:
        record = installed[name]
        info = Path(record["extracted_package_dir"]) / "info"
        folder = notices / name
        folder.mkdir(parents=True, exist_ok=True)
        if (info / "licenses").is_dir():
            shutil.copytree(info / "licenses", folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        # The licences of Graphviz, Eigen and libiconv ask that a recipient be told where the source is.
        home = json.loads((info / "about.json").read_text()).get("home")
        (folder / "NOTICE").write_text(
            f"linkcast holds code of {name} {record['version']}, as built by conda-forge (build {record['build']}).\n"
            f"Licence: {record['license']}\n"
            f"Source: {home}, and that package's recipe, which names the exact archive and any patches.\n"
        )
