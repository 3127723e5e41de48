"""Gets awx.awx without Galaxy, from an older `ansible` package. Run as a program, it prints the collections path."""

import sys
import zipfile

from .lab.paths import cached
from .lab.process import call

# It carries awx.awx 24.6.1, which the current package does not.
PACKAGE = "ansible==12.3.0"


def collections_path():
    def build(folder):
        call(sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--dest", folder, PACKAGE)
        (wheel,) = folder.glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            names = [name for name in archive.namelist() if name.startswith("ansible_collections/awx/")]
            archive.extractall(folder, names)
        wheel.unlink()

    return cached("awx", [PACKAGE], build)


if __name__ == "__main__":
    print(collections_path())
