"""The model and data that all conversations share."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, cast

from interrolang import limits
from interrolang.dataset.corrections import Corrections, key_of, lessons
from interrolang.dataset.loading import build_dataset, read_tables, read_templates
from interrolang.dataset.minimal_pairs import MinimalPair, read_pairs
from interrolang.dataset.rows import Dataset, Row
from interrolang.dataset.treebank import Treebank, read_treebank
from interrolang.errors import QueryError, UnsupportedError
from interrolang.methods.influence import RefittedHead
from interrolang.methods.retraining import Retrainer
from interrolang.methods.synonyms import Thesaurus
from interrolang.models.classifier import Classifier, Prediction
from interrolang.models.llm import Llm, load_llm
from interrolang.models.loading import load_classifier, load_rival
from interrolang.models.masked_lm import MaskedLanguageModel
from interrolang.models.sentence_encoder import SentenceEncoder, Vectors
from interrolang.phrasing import counted, listing, quoted
from interrolang.progress import ComputedOnce
from interrolang.settings import Datasheet, Settings
from interrolang.words import find_name

if TYPE_CHECKING:
    from interrolang.methods.inside.activations import LoneWords
    from interrolang.models.anatomy import Anatomy
    from interrolang.models.hidden_states import HiddenStates
    from interrolang.models.transformer import TransformerClassifier

Reader = Literal["model", "rival", "sentence_encoder", "judge"]
"""A model that reads the data's rows, by its name in the workspace."""


@dataclass(frozen=True, eq=False)
class Workspace:
    settings: Settings
    model: Classifier
    data: Dataset
    sentence_encoder: SentenceEncoder
    judge: SentenceEncoder
    masked_lm: MaskedLanguageModel
    other_model: Classifier | None = None
    treebanks: Sequence[Treebank] = ()
    minimal_pairs: Sequence[MinimalPair] = ()
    corrections: Corrections = ()
    original: "Workspace | None" = None
    """Without the corrections, if there are any."""

    @classmethod
    def load(cls, settings: Settings) -> Self:
        tables, templates = read_tables(settings), read_templates(settings)
        treebanks, pairs = (
            list(map(read_treebank, settings.treebank)),
            read_pairs(settings.pairs) if settings.pairs else [],
        )
        example = next((table.texts()[0] for table in tables.values()), ("An example.",) * max(1, len(settings.text)))
        model = load_classifier(settings.model, settings.tokenizer, example)
        own_names = model.classes
        data = build_dataset(tables, templates, model, settings)
        other = None if settings.other_model is None else load_rival(settings.other_model, own_names, model, example)
        helpers = (
            SentenceEncoder(settings.similarity_model),
            SentenceEncoder(settings.judge_model, rough=True),
            MaskedLanguageModel(settings.masked_lm),
        )
        for classifier in filter(None, (model, other)):
            classifier.keep_on_disk(lambda texts: texts in data.distinct_texts)
        for encoder in helpers[:2]:
            encoder.is_of_the_dataset = lambda text: text in data.joined_texts
        return cls(settings, model, data, *helpers, other, treebanks, pairs)

    def with_data(self, data: Any) -> Self:
        """The same models on other data, whose columns are found afresh."""
        about_data = {"text": (), "label": None, "id": None, "classes": (), "templates": None, "warning": None}
        settings = self.settings.model_copy(
            update={**about_data, "data": data, "train": None, "datasheet": Datasheet()}
        )
        # Reading data can name the model's classes, which must not reach other conversations.
        model = copy.copy(self.model)
        model.classes = model.classes if model.has_head else ()
        return replace(
            self, settings=settings, model=model, data=build_dataset(read_tables(settings), None, model, settings)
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
        """What the model is trained on: relabelling changes that only once the row is learned again."""
        changed, loaded = lessons(self.corrections), (self.original or self).data.train
        kept = [row for row in loaded if row.gold is not None and not (changed and key_of(row) in changed)]
        return [*kept, *(row for row in changed.values() if row and loaded)]

    @cached_property
    def corrected_copies(self) -> dict[Corrections, "Workspace"]:
        return {}

    @ComputedOnce
    def rows_learned_from(self) -> list[Row]:
        """Without training data, the evaluation texts stand in for it, labelled as the model predicts."""
        if self.labelled_training_rows:
            return self.labelled_training_rows
        rows = self.data.test
        return [replace(row, gold=said.label) for row, said in zip(rows, self.predict(rows), strict=True)]

    @ComputedOnce
    def retrainer(self) -> Retrainer:
        if not self.rows_learned_from:
            raise UnsupportedError("That needs data. Start with --train FILE or --data FILE.")
        features, labels = self._for_refitting(self.rows_learned_from)
        return Retrainer(
            features, labels, lambda rows: self.model.probabilities([self.rows_learned_from[at].texts for at in rows])
        )

    @ComputedOnce
    def refitted_head(self) -> RefittedHead:
        rows = self.labelled_training_rows
        if not rows:
            lack = "the training data has no gold labels" if self.data.train else "that was not given"
            raise UnsupportedError(
                f"That needs the labelled data that the model was trained on, and {lack}. Start with --train FILE."
            )
        return RefittedHead(*self._for_refitting(rows), len(self.model.classes))

    def _for_refitting(self, rows: Sequence[Row]) -> tuple[Any, list[int]]:
        if len(rows) > limits.TRAINING_ROWS_TRACED:
            raise QueryError(f"At most {limits.TRAINING_ROWS_TRACED:,} training rows can be traced.")
        labels = [self.model.classes.index(str(row.gold)) for row in rows]
        return self.model.representations([row.texts for row in rows]), labels

    @cached_property
    def anatomy(self) -> "Anatomy":
        from interrolang.models.anatomy import Anatomy

        return Anatomy(self.model)

    @cached_property
    def hidden_states(self) -> "HiddenStates":
        from interrolang.models.hidden_states import HiddenStates

        return self.original.hidden_states if self.original else HiddenStates(self.model)

    @cached_property
    def other_hidden_states(self) -> "HiddenStates":
        return type(self.hidden_states)(self.other_model or self.model)

    @ComputedOnce
    def lone_words(self) -> "LoneWords":
        from interrolang.methods.inside.activations import LoneWords

        return self.original.lone_words if self.original else LoneWords(self.anatomy)

    @property
    def rival(self) -> Classifier | None:
        return self.other_model if self.other_model and self.other_model.has_head else None

    @property
    def language_model(self) -> "TransformerClassifier | None":
        models = (model for model in (self.model, self.other_model) if model and model.predicts_words)
        return cast("TransformerClassifier | None", next(models, None))

    @property
    def thesaurus(self) -> Thesaurus:
        return Thesaurus(self.model, self.masked_lm, self.sentence_encoder)

    @property
    def llm(self) -> Llm:
        return load_llm(self.settings.llm, self.settings.llm_url, self.settings.llm_timeout)

    def meanings_of(self, rows: Sequence[Row]) -> Vectors:
        """A unit vector for each."""
        return self.sentence_encoder.embed_dataset([row.joined for row in rows])

    @ComputedOnce
    def all_meanings(self) -> Vectors:
        """A unit vector for each of `all_rows`."""
        if self.original:
            return self.original.all_meanings
        return self.sentence_encoder.embed_for_good([row.joined for row in self.all_rows])

    @cached_property
    def _is_cut(self) -> dict[Row, bool]:
        return {}

    def truncates(self, row: Row) -> bool:
        known = self._is_cut if row.split else {}
        if row not in known:
            known[row] = self.model.truncates(row.texts)
        return known[row]

    def count_unread(self, reader: Reader, rows: Sequence[Row]) -> int:
        model = getattr(self, reader)
        if isinstance(model, SentenceEncoder):
            return len(model.memory.missing([row.joined for row in rows]))
        return len(model.predictions.missing([row.texts for row in rows])) if model else 0

    def notices(self) -> Iterator[str]:
        """What the user should know about how the model and the data were loaded."""
        if self.settings.warning:
            yield self.settings.warning
        if not self.model.has_head:
            yield "The model is not a trained text classifier. It predicts nothing, but you can look inside it."
        if self.model.has_generic_classes:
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

    def require_treebank(self) -> Treebank:
        if not self.treebanks:
            raise UnsupportedError("That needs sentences with tags and trees. Start with --treebank FILE.conllu.")
        return self.treebanks[0]

    def find_column(self, said: str) -> str:
        columns = self.data.other_columns
        name = find_name(said, columns)
        if name is None:
            known = f"There are: {listing(columns)}." if columns else "There are none."
            raise QueryError(f"There is no column {quoted(said)} besides the text and the label. {known}")
        return name
