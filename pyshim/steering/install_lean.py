"""Installs conda-forge's Lean: `install_lean.py VERSION PREFIX`."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def install_lean(version: str, prefix: str) -> None:
    wanted = [f"lean4 =={version}", *(["libjemalloc >=5.3"] if sys.platform == "linux" else [])]
    records = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install_lean(*sys.argv[1:]))
    except Exception as error:
        sys.exit(str(error))
