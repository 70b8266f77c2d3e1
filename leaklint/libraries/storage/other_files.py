"""Packages that are only of interest for the files that they copy, write and read."""

from __future__ import annotations

from leaklint.interpreter.core import NONE, Call, Table, Value
from leaklint.interpreter.library import Library, takes
from leaklint.libraries.common import each
from leaklint.libraries.storage import streams
from leaklint.libraries.tables import files


class CsvWriter(Value):
    def __init__(self, call: Call) -> None:
        self.path = call.get("path")

    def method(self, call: Call) -> Value:
        rows = call.get(0) or NONE
        if call.name == "writerows" and (data := rows.as_data()):
            return files.remember(call, self.path, Table(data))
        call.run.show(rows.marks)
        return NONE


LIBRARY = Library(
    packages=(
        "shutil",
        "cv2",
        "cloudpickle",
        "skops",
        "safetensors",
        "csv",
        "glob",
        "os",
        "gzip",
        "io",
        "codecs",
        "h5py",
        "bz2",
        "lzma",
    ),
    calls={
        **each(
            "shutil.copy shutil.copy2 shutil.copyfile shutil.move",
            takes("src as source, dst as path", files.copy_file),
        ),
        **each("gzip.open bz2.open lzma.open GzipFile BZ2File LZMAFile", streams.open_file),
        **each("io.open codecs.open", streams.open_file),
        "h5py.File": takes("name as path", files.reader(frame=None)),
        "csv.writer": takes("csvfile as path", CsvWriter),
        "csv.reader": takes("csvfile as path", files.reader(frame=None)),
        **each("glob.glob iglob", files.list_files),
        "os.listdir": files.list_images,
        "imwrite": takes("filename as path, img as value", files.save),
        **each("dump save_file", takes("obj|tensors as value, file|filename as path", files.save)),
        **each("load load_file", takes("file|filename as path", files.reader(frame=None))),
    },
    scalar_methods={**each("write write_bytes", files.write_bytes), "glob": files.list_files},
)
