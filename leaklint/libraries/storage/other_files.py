"""Packages that are only of interest for the files that they copy, write and read."""

from __future__ import annotations

from leaklint.interpreter.library import Library, takes
from leaklint.libraries.common import each
from leaklint.libraries.tables import files

LIBRARY = Library(
    packages=("shutil", "cv2", "cloudpickle", "skops", "safetensors"),
    calls={
        **each(
            "shutil.copy shutil.copy2 shutil.copyfile shutil.move",
            takes("src as source, dst as path", files.copy_file),
        ),
        "imwrite": takes("filename as path, img as value", files.save),
        **each("dump save_file", takes("obj|tensors as value, file|filename as path", files.save)),
        **each("load load_file", takes("file|filename as path", files.reader(frame=None))),
    },
)
