"""Builds the program for a wheel, and lists the conda-forge packages whose libraries it loads."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def runtime_packages(binaries: list[Path], toolchain: Path) -> list[str]:
    """Returns "name=version=build" for the font, and for each package that they load from."""
    listing = subprocess.run(["ldd", *binaries], check=True, capture_output=True, text=True).stdout
    libraries = {
        Path(line.split()[2]).resolve() for line in listing.splitlines() if " => /" in line
    }
    files = {str(path.relative_to(toolchain)) for path in libraries if toolchain in path.parents}
    records = [json.loads(path.read_text()) for path in toolchain.glob("conda-meta/*.json")]
    return sorted(
        "{name}={version}={build}".format(**record)
        for record in records
        if files.intersection(record["files"]) or record["name"].startswith("font-ttf-dejavu")
    )


class EngineHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        scripts = Path(self.root, "scripts")
        if version == "editable":
            raise SystemExit(
                "To work on the package, see docs/python.md in place of pip install -e"
            )
        self._engine = engine = Path(tempfile.mkdtemp())
        built = subprocess.run([scripts / "engine", engine], check=True, stdout=subprocess.PIPE)
        toolchain = Path(built.stdout.decode().strip()).resolve()
        binaries = sorted(engine.iterdir())
        packages = runtime_packages(binaries, toolchain)
        (engine / "packages").write_text("".join(f"{package}\n" for package in packages))
        (engine / "toolchain").write_text(toolchain.name + "\n")
        # The launcher finds the libraries, wherever the user's cache folder is.
        script = engine / "forget.cmake"
        script.write_text("".join(f'file(RPATH_REMOVE FILE "{path}")\n' for path in binaries))
        subprocess.run([toolchain / "bin/cmake", "-P", script], check=True)
        script.unlink()
        shutil.copy(scripts / "toolchain.sh", engine)
        shutil.copy(scripts / "wheel-launcher", engine / "launcher")
        build_data["force_include"][str(engine)] = "causalgan/engine"
        build_data["tag"] = "py3-none-linux_x86_64"
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self._engine)
