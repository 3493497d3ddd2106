"""`TextClassifier`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from tallybayes import modelfile
from tallybayes.core import decisions, labels
from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.explanation import Explanation, Term
from tallybayes.core.labels import Label
from tallybayes.core.probabilities import log_softmax
from tallybayes.core.threads import thread_count
from tallybayes.estimators.inputs import as_batches, as_list, as_texts
from tallybayes.files import PathLike
from tallybayes.text import explaining, training
from tallybayes.text.model import TextModel
from tallybayes.text.spec import TextSpec

Texts = Iterable[str]
Labels = Iterable[Label]
SampleWeights = Iterable[float] | None


class UnfittedError(Error, NotFittedError):
    """The classifier has not learned anything yet."""


class TextClassifier(ClassifierMixin, BaseEstimator):
    """Naive Bayes on raw text, in Chinese, English or both.

    Methods call their texts ``X`` and their labels ``y``, as scikit-learn requires. Both may be
    any iterables.

    Parameters
    ----------
    model : {"auto", "multinomial", "bernoulli", "complement", "log1p"}
        The default method, or a textbook model.
    refine : bool
        Add a linear refinement. It is more accurate and slower to fit, and the model can no
        longer learn, unlearn or merge.
    calibrate : bool or None
        Whether `fit` calibrates the probabilities. ``None`` means only for ``"auto"``.
    tokenizer : {"auto", "whitespace", "jieba"}
        ``"whitespace"`` is for text that is already segmented. ``"jieba"`` needs its extra.
    ngrams : int
        Textbook models: the longest run of words; by default 1.
    binary : bool
        Textbook models: count a word once in each text; by default no.
    min_count : int
        Leave out features that occur less often over all classes.
    min_length : int
        Leave out shorter tokens. The ``"auto"`` tokenizer spares Han characters and kana.
    stop_words : list of str or None
        Leave out these words.
    smoothing : {"lidstone", "good-turing", "interpolated", "katz"}
        Textbook models; all but the first are for ``"multinomial"``.
    alpha : float
        Textbook models: what Lidstone smoothing adds to each count; by default 1.
    unknown : {"skip", "smooth"}
        Textbook models: whether a word that was never learned is passed over or scored.
    vocabulary_size : int
        Textbook models: the V of Lidstone's formula; by default the number of features.
    class_prior : mapping, sequence or None
        The classes' shares, by label or in the order of ``classes_``. By default, the data's.
    n_jobs : int or None
        Threads to use; by default one for each core. The result never depends on it.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted. Probabilities come in this order.
    class_count_ : ndarray
        The documents learned for each class, or the sum of their sample weights.

    Examples
    --------
    >>> clf = TextClassifier().fit(["a fine film", "很好看", "a dull film", "不好看"], [1, 1, 0, 0])
    >>> clf.predict(["Fine!", "真不好看"]).tolist()
    [1, 0]
    """

    def __init__(
        self,
        model: str = "auto",
        *,
        refine: bool = False,
        calibrate: bool | None = None,
        tokenizer: str = "auto",
        ngrams: int | None = None,
        binary: bool | None = None,
        min_count: int = 1,
        min_length: int = 1,
        stop_words: Iterable[str] | None = None,
        smoothing: str | None = None,
        alpha: float | None = None,
        unknown: str | None = None,
        vocabulary_size: int | None = None,
        class_prior: Mapping[Label, float] | Sequence[float] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.refine = refine
        self.calibrate = calibrate
        self.tokenizer = tokenizer
        self.ngrams = ngrams
        self.binary = binary
        self.min_count = min_count
        self.min_length = min_length
        self.stop_words = stop_words
        self.smoothing = smoothing
        self.alpha = alpha
        self.unknown = unknown
        self.vocabulary_size = vocabulary_size
        self.class_prior = class_prior
        self.n_jobs = n_jobs

    def fit(self, X: Texts, y: Labels, sample_weight: SampleWeights = None) -> Self:
        """Learn these texts, and forget any others."""
        return self._become(
            training.fit(self._spec(), as_batches(X, y, sample_weight), self.n_jobs)
        )

    def partial_fit(
        self,
        X: Texts,
        y: Labels,
        classes: Labels | None = None,
        sample_weight: SampleWeights = None,
    ) -> Self:
        """Learn more texts, and keep the calibration.

        New words and classes are welcome. ``classes`` is optional, and lists classes ahead of
        their first text; until then their probability is 0.
        """
        model = self._unchanged() if self.__sklearn_is_fitted__() else TextModel.empty(self._spec())
        if classes is not None:
            model = model.with_classes(labels.encode_labels(as_list(classes, "classes"))[0])
        return self._become(model.learn(as_batches(X, y, sample_weight), self.n_jobs))

    def unlearn(self, X: Texts, y: Labels, sample_weight: SampleWeights = None) -> Self:
        """Exactly reverse the learning of these texts, and keep the calibration."""
        return self._become(self._fitted().unlearn(as_batches(X, y, sample_weight), self.n_jobs))

    def recalibrate(self, X: Texts, y: Labels, sample_weight: SampleWeights = None) -> Self:
        """Refit the probabilities on texts that the model has not learned."""
        batches = as_batches(X, y, sample_weight)
        return self._become(self._fitted().recalibrate(batches, self.n_jobs))

    def predict(self, X: Texts) -> Array:
        """The likeliest label of each text."""
        model, classes = self._state()
        return classes.take(model.likeliest(as_texts(X), self.n_jobs))

    def predict_proba(self, X: Texts) -> Array:
        """Probabilities, with a row for each text and a column for each of ``classes_``."""
        return self._fitted().probabilities(as_texts(X), self.n_jobs)

    def predict_log_proba(self, X: Texts) -> Array:
        """Logarithms of the probabilities, which stay finite where those round to 0."""
        return log_softmax(self._fitted().logits(as_texts(X), self.n_jobs))

    @available_if(lambda self: self.model != "auto")
    def predict_joint_log_proba(self, X: Texts) -> Array:
        """A textbook model's ln P(text, class), or its own score if it has none; uncalibrated."""
        return self._fitted().joint(as_texts(X), self.n_jobs)

    def score(self, X: Texts, y: Labels, sample_weight: SampleWeights = None) -> float:
        """The share of texts whose label is predicted."""
        model, right, total = self._fitted(), 0.0, 0.0
        for batch in as_batches(X, y, sample_weight):
            classes = labels.union(model.classes, batch.classes)
            predicted = labels.places(model.classes, classes)[
                model.likeliest(batch.texts, self.n_jobs)
            ]
            right += batch.weights[
                predicted == labels.places(batch.classes, classes)[batch.labels]
            ].sum()
            total += batch.weights.sum()
        if not total:
            raise Error("there are no texts to score")
        return float(right / total)

    def decide(self, X: Texts, costs: Any = None, min_confidence: float | None = None) -> Array:
        """The label with the least expected cost, or ``None`` where the model is unsure.

        Parameters
        ----------
        costs : array or nested mapping
            ``costs[true][predicted]``, in the order of ``classes_`` or by label. Where a mapping
            is silent, a mistake costs 1.
        min_confidence : float
            Give ``None`` where even the likeliest class is less probable than this.
        """
        model = self._fitted()
        probabilities = model.probabilities(as_texts(X), self.n_jobs)
        choices = decisions.decide(probabilities, model.classes, costs, min_confidence)
        return decisions.labels_of(choices, model.classes)

    def explain(self, text: str) -> Explanation:
        """The prediction for one text, with the words that speak for and against it."""
        if not isinstance(text, str):
            raise Error(f"explain takes one string, not a {type(text).__name__}")
        return explaining.explain(self._fitted(), text)

    def top_features(self, label: Label, n: int = 20) -> list[Term]:
        """The features that speak most for a class, strongest first."""
        return explaining.top_features(self._fitted(), [label], n)[0]

    def save(self, path: PathLike) -> None:
        """Write the model to a file that `tallybayes.load` and the command line read."""
        modelfile.save(self._fitted(), path)

    @property
    def classes_(self) -> Array:
        return self._state()[1]

    @property
    def class_count_(self) -> Array:
        return self._fitted().counts.class_documents

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_learned")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _spec(self) -> TextSpec:
        parameters = self.get_params()
        thread_count(parameters.pop("n_jobs"))
        return TextSpec.checked(**parameters)

    def _become(self, model: TextModel) -> Self:
        # One assignment, so that a thread that is predicting never sees half of each model.
        self._learned = model, labels.as_array(model.classes)
        return self

    def _state(self) -> tuple[TextModel, Array]:
        try:
            return self._learned
        except AttributeError:
            raise UnfittedError("this TextClassifier is not fitted yet: call fit first") from None

    def _fitted(self) -> TextModel:
        return self._state()[0]

    def _unchanged(self) -> TextModel:
        """The model, once it is clear that `set_params` has not changed how texts are counted."""
        model, spec = self._fitted(), self._spec()
        if spec.counting != model.spec.counting:
            raise Error("the parameters have changed since the model was fitted: call fit again")
        return replace(model, spec=spec)
