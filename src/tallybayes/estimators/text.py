"""`TextClassifier`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from tallybayes.core.errors import Error
from tallybayes.core.explanation import Explanation
from tallybayes.core.labels import Classes, Label
from tallybayes.estimators.base import CHANGED, Classifier
from tallybayes.estimators.inputs import as_batches, as_texts
from tallybayes.text import explaining, training
from tallybayes.text.model import TextModel
from tallybayes.text.spec import TextSpec


class TextClassifier(Classifier[TextModel]):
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
    max_features : int or None
        The vocabulary's budget, past which the rarest features are dropped; by default 30 million.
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

    _inputs = staticmethod(as_texts)
    _read_batches = _read_to_score = staticmethod(as_batches)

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
        max_features: int | None = None,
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
        self.max_features = max_features
        self.min_length = min_length
        self.stop_words = stop_words
        self.smoothing = smoothing
        self.alpha = alpha
        self.unknown = unknown
        self.vocabulary_size = vocabulary_size
        self.class_prior = class_prior
        self.n_jobs = n_jobs

    @available_if(lambda self: self.model != "auto")
    def predict_joint_log_proba(self, X: Any) -> Any:
        """A textbook model's ln P(text, class), or its own score if it has none; uncalibrated."""
        return self._answer(X, TextModel.joint)

    def explain(self, text: str) -> Explanation:
        """The prediction for one text, with the words that speak for and against it."""
        if not isinstance(text, str):
            raise Error(f"explain takes one string, not a {type(text).__name__}")
        return explaining.explain(self._fitted(), text)

    def shrink(self, features: int) -> Self:
        """A new classifier with at most so many of the commonest features. It cannot unlearn."""
        return clone(self)._become(self._fitted().shrunk(features))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _train(self, X: Any, y: Any, weights: Any) -> TextModel:
        return training.fit(self._spec(), as_batches(X, y, weights), self.n_jobs)

    def _start(self, X: Any, y: Any, weights: Any, classes: Classes) -> TextModel:
        model = TextModel.empty(self._spec()).with_classes(classes)
        return model.learn(self._batches(X, y, weights), self.n_jobs)

    def _unchanged(self) -> TextModel:
        model, spec = self._fitted(), self._spec()
        if spec.counting != model.spec.counting:
            raise Error(CHANGED)
        return replace(model, spec=spec)

    def _spec(self) -> TextSpec:
        return TextSpec.checked(**self._parameters())
