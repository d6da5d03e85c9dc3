"""The training rows as the candidates see them: with numbers binned, as such, or both ways."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from sepset.classify import inputs
from sepset.classify.fold_binning import FoldBinning, with_recoded
from sepset.classify.folds import Fold, Rows, folds, keys_of, with_ranks
from sepset.classify.gaussian import GaussianTrainer
from sepset.classify.model import Classifier
from sepset.classify.structures import DENSE, DISCRIMINATIVE, Structure, Trainer, candidates
from sepset.errors import InvalidArgument, collecting_warnings
from sepset.learning.priors import Prior
from sepset.model.continuous.normal import LARGEST
from sepset.tables.chunks import Chunk
from sepset.tables.columns import EncodedColumn
from sepset.tables.options import binnings_by_name
from sepset.tables.reading import TableReader


@dataclass(frozen=True)
class Readings:
    """One trainer for each way in which the same rows were read. A binned one comes first.

    If `has_finer`, the second has more bins, for the structures that gain from them.
    """

    trainers: list[Trainer]
    binning: FoldBinning
    has_finer: bool = False

    @classmethod
    def of(
        cls,
        data: Chunk,
        columns: Mapping[str, EncodedColumn],
        reader: TableReader,
        target: str,
        prior: Prior,
        both_ways: bool,
        finer_bins: int | None,
    ) -> "Readings":
        """Return every reading of a table that the options call for.

        `reader` has made `data` of `columns`. `both_ways` adds its binned columns as numbers.
        """
        if data.places is not None:
            columns = {name: column.only(data.places) for name, column in columns.items()}
        finer = _with_finer_bins(data, columns, reader, finer_bins) if finer_bins else []
        tables = [data, *finer, *(_with_numbers(data, columns, reader) if both_ways else ())]
        trainers = [
            (GaussianTrainer if each.schema.continuous else Trainer)(
                each, each.names.index(target), prior, reader.context
            )
            for each in tables
        ]
        return cls(trainers, FoldBinning.of(reader, columns, data.schema), bool(finer))

    @property
    def first(self) -> Trainer:
        return self.trainers[0]

    def candidates(self, kinds: Collection[str], max_k: int) -> list[Structure]:
        """Return the apt structures of each reading or, if there is none, the possible ones."""
        apt = [
            each
            for place, own in enumerate(self.trainers)
            for each in candidates(kinds, max_k, own.data, own.target)
            if self.place(each) == place
        ]
        return apt or [s for kind in kinds for s in self.forms(kind, 2 * (kind == "kdb"))]

    def forms(self, kind: str, k: int) -> list[Structure]:
        """Return this kind in each reading that can have it."""
        every = (Structure(kind, k, bool(own.data.schema.continuous)) for own in self.trainers)
        if found := [each for each in dict.fromkeys(every) if each.is_possible]:
            return found
        if kind in DENSE:
            raise InvalidArgument(
                f"The structure {kind!r} needs a continuous feature, and there is none. Set "
                "`continuous` to True, or to the names of columns."
            )
        name = "AODE" if kind == "aode" else f"The structure {kind!r}"
        raise InvalidArgument(
            f"{name} takes no continuous features. Choose 'tan' or 'kdb', or leave `continuous` "
            "out."
        )

    def place(self, structure: Structure) -> int:
        """Return the place among the `trainers` of the reading that a structure needs."""
        if structure.is_gaussian:
            return len(self.trainers) - 1
        return int(self.has_finer and structure.kind in DISCRIMINATIVE)

    def trainer(self, structure: Structure) -> Trainer:
        return self.trainers[self.place(structure)]

    def fit(self, structure: Structure) -> Classifier:
        return self.trainer(structure).fit(structure)

    def folds(self, n_folds: int) -> Iterator[Fold]:
        """Rows count as equal only if they are so in every reading."""
        lines = np.vstack([keys_of(own.data) for own in self.trainers])
        keys, first = with_ranks(lines, self.binning.numbers()), self.first
        return folds(keys, first.data, first.target, n_folds, first.context)

    def judged_on(self, dealt: list[Fold]) -> "Readings":
        """Return the readings in which a penalty is chosen on these folds."""
        return replace(self, trainers=[replace(own, folds=dealt) for own in self.trainers])

    def split(
        self, train: Rows, test: Rows, is_rough: bool = False
    ) -> tuple["Readings", list[Chunk]]:
        """Return the readings of the training rows, which cannot be split again, and the others."""
        trainers, tests = [], []
        for trainer in self.trainers:
            data = self.binning.recoded(trainer.data, *train)
            trainers.append(replace(trainer, data=train.of(data), folds=None, is_rough=is_rough))
            tests.append(test.of(data))
        return replace(self, trainers=trainers), tests


def _with_finer_bins(
    data: Chunk, columns: Mapping[str, EncodedColumn], reader: TableReader, n_bins: int
) -> list[Chunk]:
    """Return the rows with so many bins in each binned column, if there is one."""
    own = {name: columns[name] for name, _, bins in data.variables if bins}
    if not own or data.schema.continuous:
        return []
    with collecting_warnings():  # the first reading has given them already
        reader = TableReader(reader.rules, bins=dict.fromkeys(own, n_bins))
        found = reader.whole(inputs.LABEL, own, data.weights, [*own], {}, False)
    return [with_recoded(data, found)]


def _with_numbers(
    data: Chunk, columns: Mapping[str, EncodedColumn], reader: TableReader
) -> list[Chunk]:
    """Return the rows with numbers in place of bins, if any column can have them.

    One that `bins` names keeps its bins, and so does one that holds an infinity.
    """
    named = binnings_by_name(reader.bins, list(columns))
    kept = [
        name
        for name, _, bins in data.variables
        if bins
        and name not in named
        and not (np.abs(reader.rules.of(name).numbers(columns[name].values)) >= LARGEST).any()
    ]
    if not kept:
        return []
    own = {name: columns[name] for name in kept}
    reader = TableReader(reader.rules, continuous=kept, transform=reader.transform)
    with collecting_warnings():  # the first reading has given them already
        found = reader.whole(inputs.LABEL, own, data.weights, kept, {}, False)
    places = [place for place, name in enumerate(data.names) if name not in own]
    schema = replace(
        data.schema,
        variables=[data.variables[place] for place in places],
        continuous=found.schema.continuous,
        numbers=found.schema.numbers,
    )
    return [replace(data, schema=schema, codes=data.codes[places], numbers=found.numbers)]
