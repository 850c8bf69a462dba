"""Train, validation and test splits that share no document."""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.duplicates import HeldOut, text_key
from extsum_jax.corpora.entry import Entry
from extsum_jax.corpora.fields import Fields
from extsum_jax.corpora.sources import CatalogSplit
from extsum_jax.document import Document
from extsum_jax.errors import InputError

logger = logging.getLogger(__name__)

_CATALOG_SPLITS = {"validation": ("validation", "val", "dev"), "test": ("test",)}


class TrainingSplit:
    """A stream of the corpus's documents, less those carved out of it or held out."""

    def __init__(self, corpus: Corpus, carved: set[bytes], held_out: HeldOut, limit: int) -> None:
        self._corpus, self._carved, self._held_out, self._limit = corpus, carved, held_out, limit
        self.left_out: dict[str, str] = {}  # the id of each leak met so far, and of its twin
        self._logged = False

    def __iter__(self) -> Iterator[Document]:
        return self._corpus.documents(self._entries())

    def numbered(self, wanted: Callable[[int], bool]) -> Iterator[tuple[int, Document]]:
        """The documents whose numbers in the stream are `wanted`. The others are not even split."""
        numbers: dict[str, int] = {}

        def entries() -> Iterator[Entry]:
            for number, entry in enumerate(self._entries()):
                if wanted(number):
                    numbers[entry.id] = number
                    yield entry

        return ((numbers.pop(each.id), each) for each in self._corpus.documents(entries()))

    def fingerprint(self) -> str:
        parts = self._corpus.fingerprint(), self._held_out.fingerprint(), str(self._limit)
        return hashlib.sha256(
            b"".join([*map(str.encode, parts), *sorted(self._carved)])
        ).hexdigest()

    def _entries(self) -> Iterator[Entry]:
        kept = 0
        for entry in self._corpus.entries(mixed=True):
            if self._carved and text_key(entry) in self._carved:
                continue
            if (twin := self._held_out.match(entry)) is not None:
                self.left_out[entry.id] = twin
                continue
            yield entry
            kept += 1
            if kept == self._limit:
                break
        if not kept and self.left_out:
            raise InputError(
                f"{self._corpus}: every training document is also in the validation, test or"
                " held-out set; give different files, or only --train to have it split"
            )
        if not kept:
            raise self._corpus.empty_error()
        if self.left_out and not self._logged:
            self._logged = True
            logger.warning(
                "%s: documents left out of training because the validation, test or held-out set"
                " has them too: %d (%s is %s)",
                *(self._corpus, len(self.left_out), *next(iter(self.left_out.items()))),
            )


@dataclass(frozen=True)
class Splits:
    train: TrainingSplit
    validation: list[Document]
    test: list[Document]
    validation_entries: list[Entry]  # as the corpus holds them


def open_splits(
    train: Sequence[str],
    validation: Sequence[str],
    test: Sequence[str],
    fields: Fields = Fields(),  # noqa: B008  # frozen
    seed: int = 0,
    limits: Sequence[int] = (0, 0, 0),
    shares: Sequence[float] = (0.8, 0.1, 0.1),
    hold_out: Sequence[str] = (),
) -> Splits:
    """A split that is not given is carved out of `train`, by `shares` and `seed`.

    `limits` and `shares` are in the order train, validation, test; a limit of 0 means all.
    """
    if len(limits) != 3 or min(limits) < 0:
        raise InputError(f"limits must be three counts, with 0 for all, not {limits}")
    if len(shares) != 3 or min(shares) <= 0:
        raise InputError(f"shares must be three numbers above 0, not {shares}")
    pool = Corpus(train, fields, "train")
    specs = {"validation": validation, "test": test}
    specs = {name: given or _catalog_specs(pool, name) for name, given in specs.items()}
    corpora = {
        name: Corpus(given, fields, name) if given else pool for name, given in specs.items()
    }
    others = Corpus(hold_out, fields, need_references=False).entries() if hold_out else iter(())
    parts = {name: share / sum(shares) for name, share in zip(specs, shares[1:], strict=True)}
    carved = _carve(pool, {name: parts[name] for name in specs if not specs[name]}, seed)

    entries, documents = {}, {}
    for (name, corpus), limit in zip(corpora.items(), limits[1:], strict=True):
        stream = corpus.entries(mixed=True)
        if name in carved:
            stream = _having_keys(stream, carved[name])
        entries[name] = list(islice(stream, limit or None))
        # The pool reports what it left out once all of it has been read, for training.
        documents[name] = list((corpus.documents if specs[name] else pool.split)(entries[name]))
        if not documents[name]:
            raise corpus.empty_error()
    tested = set(map(text_key, entries["test"]))
    if shared := sum(text_key(entry) in tested for entry in entries["validation"]):
        logger.warning("validation documents that are also in the test set: %d", shared)
    held_out = HeldOut(chain(*entries.values(), others))
    training = TrainingSplit(pool, set().union(*carved.values()), held_out, limits[0])
    return Splits(training, documents["validation"], documents["test"], entries["validation"])


def _catalog_specs(pool: Corpus, name: str) -> list[str]:
    """The training datasets' own split of this name, if each of them has one."""
    specs = []
    for source in pool.sources:
        if not isinstance(source, CatalogSplit):
            return []
        own = [split for split in _CATALOG_SPLITS[name] if split in source.dataset.split_names]
        if not own:
            return []
        specs.append(f"tfds:{source.name}:{own[0]}")
    return specs


def _carve(pool: Corpus, parts: dict[str, float], seed: int) -> dict[str, set[bytes]]:
    """The text keys of each split. They depend on the seed and the texts, not on their order."""
    if not parts:
        return {}
    copies = Counter(map(text_key, pool.entries()))
    if not copies:
        raise pool.empty_error()
    if len(copies) <= len(parts):
        raise InputError(
            f"{pool}: too few distinct documents ({len(copies)}) to split;"
            f" add more, or give {' and '.join(f'--{name}' for name in parts)}"
        )
    keys = sorted(copies, key=lambda key: hashlib.sha256(b"%d:%b" % (seed, key)).digest())
    carved: dict[str, set[bytes]] = {}
    # Test goes first, so that it stays the same whether or not validation is carved too.
    for name in reversed(parts):
        carved[name], wanted = set(), max(1, round(parts[name] * copies.total()))
        while wanted > 0 and len(keys) > 1 + len(parts) - len(carved):
            carved[name].add(key := keys.pop())
            wanted -= copies[key]
    sizes = [f"{sum(copies[key] for key in carved[name])} for {name}" for name in parts]
    logger.info("%s: set aside %s of %d documents", pool, " and ".join(sizes), copies.total())
    return carved


def _having_keys(entries: Iterator[Entry], keys: set[bytes]) -> Iterator[Entry]:
    return (entry for entry in entries if text_key(entry) in keys)
