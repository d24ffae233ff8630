"""The model and data that all conversations share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from interrolang import limits
from interrolang.dataset.labels import has_generic_classes
from interrolang.dataset.loading import build_dataset, read_tables, read_templates
from interrolang.dataset.rows import Dataset, Row
from interrolang.errors import QueryError, UnsupportedError
from interrolang.methods.influence import RefittedHead
from interrolang.methods.synonyms import Thesaurus
from interrolang.models.classifier import Classifier, Prediction
from interrolang.models.llm import Llm, load_llm
from interrolang.models.loading import load_classifier
from interrolang.models.masked_lm import MaskedLanguageModel
from interrolang.models.sentence_encoder import SentenceEncoder, Vectors
from interrolang.phrasing import counted, listing, quoted
from interrolang.settings import Settings
from interrolang.words import find_name


@dataclass(frozen=True)
class Workspace:
    settings: Settings
    model: Classifier
    data: Dataset
    sentence_encoder: SentenceEncoder
    masked_lm: MaskedLanguageModel

    @classmethod
    def load(cls, settings: Settings) -> Self:
        tables, templates = read_tables(settings), read_templates(settings)
        example = next((table.texts()[0] for table in tables.values()), ("An example.",) * max(1, len(settings.text)))
        model = load_classifier(settings.model, settings.tokenizer, example)
        data = build_dataset(tables, templates, model, settings)
        return cls(
            settings, model, data, SentenceEncoder(settings.similarity_model), MaskedLanguageModel(settings.masked_lm)
        )

    @property
    def model_name(self) -> str:
        return self.settings.modelcard.name or self.model.name

    @property
    def data_name(self) -> str:
        return self.settings.datasheet.name or self.data.name

    @property
    def model_facts(self) -> dict[str, str]:
        """What the model records about itself, overruled by the user's config."""
        return {**self.model.facts, **self.settings.modelcard.model_dump(exclude_none=True)}

    @cached_property
    def all_rows(self) -> list[Row]:
        return [*self.data.test, *self.data.train]

    @cached_property
    def labelled_training_rows(self) -> list[Row]:
        return [row for row in self.data.train if row.gold is not None]

    @cached_property
    def refitted_head(self) -> RefittedHead:
        rows = self.labelled_training_rows
        if not rows:
            lack = "the training data has no gold labels" if self.data.train else "that was not given"
            raise UnsupportedError(
                f"That needs the labelled data that the model was trained on, and {lack}. Start with --train FILE."
            )
        if len(rows) > limits.TRAINING_ROWS_TRACED:
            raise QueryError(f"At most {limits.TRAINING_ROWS_TRACED:,} training rows can be traced.")
        labels = [self.model.classes.index(str(row.gold)) for row in rows]
        return RefittedHead(self.model.representations([row.texts for row in rows]), labels, len(self.model.classes))

    @property
    def thesaurus(self) -> Thesaurus:
        return Thesaurus(self.model, self.masked_lm, self.sentence_encoder)

    @property
    def llm(self) -> Llm:
        return load_llm(self.settings.llm, self.settings.llm_url, self.settings.llm_timeout)

    @property
    def meanings(self) -> Vectors:
        """A unit vector for each of `all_rows`."""
        return self.sentence_encoder.embed_dataset([" ".join(row.texts) for row in self.all_rows])

    def notices(self) -> Iterator[str]:
        """What the user should know about how the model and the data were loaded."""
        if has_generic_classes(self.model):
            yield "The model does not name its classes. Give their names in order, with --classes NAME,NAME."
        if self.data.skipped:
            yield f"Left out: {counted(self.data.skipped, 'row')} with no text."

    def predict(self, rows: Sequence[Row]) -> list[Prediction]:
        return self.model.predict([row.texts for row in rows])

    def field_names(self, row: Row) -> Sequence[str]:
        """What to call each text of a pair; nothing for a single text."""
        if len(row.texts) == 1:
            return [""]
        return self.data.text_columns or ["first", "second"]

    def require_gold(self) -> None:
        if not self.data.has_gold:
            columns = self.data.other_columns
            advice = f" If one of its columns ({listing(columns)}) holds them, start with --label COLUMN."
            raise UnsupportedError(f"That needs gold labels, and the data has none.{advice if columns else ''}")

    def find_column(self, said: str) -> str:
        columns = self.data.other_columns
        name = find_name(said, columns)
        if name is None:
            known = f"There are: {listing(columns)}." if columns else "There are none."
            raise QueryError(f"There is no column {quoted(said)} besides the text and the label. {known}")
        return name
