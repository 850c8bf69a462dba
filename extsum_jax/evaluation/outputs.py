"""An output folder, in which only files that we wrote are ever replaced or removed."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from etils import epath

from extsum_jax.errors import InputError
from extsum_jax.system.storage import Location, absolute, write_whole


class OutputFolder:
    """A hidden receipt for each `kind` of output lists the files written, with their hashes.

    `unreceipted` names our files in a folder written by the first release, which kept no receipt.
    """

    def __init__(
        self, folder: epath.Path, kind: str, unreceipted: Callable[[epath.Path], Iterable[str]]
    ) -> None:
        self._folder, self._receipt = folder, folder / f".extsum-{kind}.json"
        self._ours: dict[str, str] = {}
        with suppress(OSError, ValueError, KeyError, TypeError):  # then nothing here is ours
            has_receipt = self._receipt.exists()
            written = json.loads(self._receipt.read_bytes()) if has_receipt else {}
            for name in filter(
                self._is_file_inside, written if has_receipt else unreceipted(folder)
            ):
                digest = _digest((folder / name).read_bytes())
                if not has_receipt or digest in written[name]:
                    self._ours[name] = digest

    def check(self, names: Iterable[str], inputs: Iterable[Location] = ()) -> None:
        """Refuse if writing these files would destroy an input, or a file that is not ours."""
        self._folder.mkdir(parents=True, exist_ok=True)
        replaced = {absolute(self._folder / name) for name in self._ours}
        for path in inputs:
            if absolute(path) in replaced:
                raise InputError(f"{path} would be replaced by the results; name another --output")
        for name in names:
            if name not in self._ours and (self._folder / name).exists():
                raise InputError(
                    f"{self._folder / name} was not written by extsum, or has been edited; "
                    "move it, or name another --output"
                )

    def replace(self, files: Mapping[str, bytes]) -> None:
        """Write `files` in order, and remove our earlier ones that are not among them."""
        self.check(files)
        new = {name: _digest(content) for name, content in files.items()}
        # Until all is done, either version of a file counts as ours.
        either = {name: [new.get(name), self._ours.get(name)] for name in new | self._ours}
        write_whole(self._receipt, json.dumps(either).encode())
        for name, content in files.items():
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_whole(self._folder / name, content)
        for name in self._ours.keys() - new.keys():
            (self._folder / name).unlink(missing_ok=True)
        write_whole(self._receipt, json.dumps({name: [new[name]] for name in new}).encode())

    def _is_file_inside(self, name: str) -> bool:
        path = self._folder / name
        if ".." in PurePosixPath(name).parts or not path.exists() or path.is_dir():
            return False
        return absolute(path).is_relative_to(absolute(self._folder))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
