"""The model in a file, kept up to date."""

import logging
import os
from typing import Any

from starlette.concurrency import run_in_threadpool

from tallybayes import modelfile, models
from tallybayes.core import kernels
from tallybayes.core.errors import Error
from tallybayes.models import Model
from tallybayes.servers.http.requests import inputs_of

log = logging.getLogger("tallybayes")


class Current:
    def __init__(self, path: str) -> None:
        kernels.compile_always()
        self.path = path
        self._stamp = self._look()
        self._model = self._load()
        self._is_loading = False
        self.is_stale = False  # the file has been replaced by one that cannot be used

    async def model(self) -> Model:
        """The request that first sees a new file waits for it. Others go on with the old model."""
        if not self._is_loading and (stamp := self._look()) != self._stamp:
            self._stamp, self._is_loading = stamp, True
            try:
                self._model, self.is_stale = await run_in_threadpool(self._load), False
                log.warning("Loaded the new %s.", self.path)
            except (Error, OSError, MemoryError) as error:
                self.is_stale = True
                log.warning("Keeping the old model: %s", error)
            finally:
                self._is_loading = False
        return self._model

    def _look(self) -> tuple[Any, ...]:
        try:
            found = os.stat(self.path)
        except OSError:
            return ()
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns

    def _load(self) -> Model:
        """With its scorer derived and its kernels loaded, so that no request waits for those."""
        model = modelfile.load(self.path)
        example = inputs_of(model, {"texts": ["a 好"]} if model.KIND == "text" else {"rows": [{}]})
        try:
            _ = model.scorer
            model.probabilities(example)
            models.explain(model, example)
        except Error as error:
            raise Error(f"{self.path}: {error}") from None
        return model
